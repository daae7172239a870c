"""The people who may use the console, their logins, and links that stand in for a password."""

import hashlib
import secrets
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from core import CheckpointError
from core.records.tables import Login, LoginLink, Role, User

MIN_PASSWORD, MAX_PASSWORD, MAX_NAME = 8, 256, 64
LOGIN_S = 12 * 3600
LINK_S = 24 * 3600

_hasher = PasswordHasher()


class AccountError(CheckpointError):
    pass


def login_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def hash_password(password: str) -> str:
    """Slow on purpose, so call it outside a write transaction."""
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise AccountError(f"A password needs {MIN_PASSWORD} to {MAX_PASSWORD} characters")
    return _hasher.hash(password)


def active_users(session: Session) -> list[User]:
    return list(session.scalars(select(User).where(~User.removed).order_by(User.login)))


def find_user(session: Session, name: str) -> User:
    if (user := _by_name(session, name)) is None or user.removed:
        raise AccountError(f"There is no user {name!r}. See `checkpoint users list`")
    return user


def add_user(session: Session, name: str, role: Role, password_hash: str | None) -> User:
    """A removed user who is added again is the same person: they cannot answer a flag a second time."""
    if not 0 < len(name.strip()) <= MAX_NAME or not name.isprintable():
        raise AccountError(f"A user's name needs 1 to {MAX_NAME} printable characters")
    user = _by_name(session, name)
    if user is None:
        session.add(user := User(login=login_name(name)))
    elif not user.removed:
        raise AccountError(f"There is already a user {user.name!r}")
    user.name, user.role, user.password_hash, user.removed = name.strip(), role, password_hash, False
    session.flush()
    return user


def set_password(session: Session, user: User, password_hash: str | None) -> None:
    """Logs the user out everywhere."""
    user.password_hash = password_hash
    session.execute(delete(Login).where(Login.user_id == user.id))
    session.execute(delete(LoginLink).where(LoginLink.user_id == user.id))


def remove_user(session: Session, user: User) -> None:
    set_password(session, user, None)
    user.removed = True


def check_password(session: Session, name: str, password: str) -> User | None:
    user = _by_name(session, name)
    try:
        # An unknown name takes as long as a wrong password, so that names cannot be probed.
        _hasher.verify((user and user.password_hash) or _decoy_hash(), password)
    except VerificationError:
        return None
    return user


def log_in(session: Session, user: User, now: float) -> str:
    session.execute(delete(Login).where(Login.expires_at <= now))
    token = secrets.token_urlsafe(32)
    session.add(Login(token_hash=_hashed(token), user_id=user.id, expires_at=now + LOGIN_S))
    return token


def log_out(session: Session, token: str) -> None:
    session.execute(delete(Login).where(Login.token_hash == _hashed(token)))


def logged_in_user(session: Session, token: str, now: float) -> User | None:
    login = session.get(Login, _hashed(token))
    return login.user if login and login.expires_at > now and not login.user.removed else None


def make_link(session: Session, user: User | None, now: float) -> str:
    """The path of a link that logs `user` in or, with no user, makes the first admin. It replaces any other."""
    user_id = user.id if user else None
    session.execute(delete(LoginLink).where(LoginLink.user_id == user_id))
    token = secrets.token_urlsafe(24)
    session.add(LoginLink(token_hash=_hashed(token), user_id=user_id, expires_at=now + LINK_S))
    return f"/welcome/{token}"


def find_link(session: Session, token: str, now: float) -> LoginLink:
    link = session.get(LoginLink, _hashed(token))
    if link is None or link.expires_at <= now or (link.user is None and active_users(session)):
        raise AccountError("This link has been used or has expired")
    return link


def _by_name(session: Session, name: str) -> User | None:
    return session.scalar(select(User).where(User.login == login_name(name)))


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@cache
def _decoy_hash() -> str:
    return _hasher.hash(secrets.token_hex())
