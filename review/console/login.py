"""Logging in and out, and the links that `run` and `demo` print."""

import time
from threading import Semaphore
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import Session

from core.records.tables import Role, User
from review import accounts
from review.console.context import Console, Posting, TheConsole, page

router = APIRouter()
Field = Annotated[str, Form()]
_hashing = Semaphore(2)  # each check of a password takes 64 MB


@router.get("/login")
def login_form() -> Response:
    return page("login.html", None, name="", error=None)


@router.post("/login")
def log_in(request: Request, console: TheConsole, name: Field = "", password: Field = "") -> Response:
    who = request.client.host if request.client else "", accounts.login_name(name)[: accounts.MAX_NAME]
    if not console.throttle.allow(*who, time.monotonic()):
        return page("login.html", None, 429, name=name, error="Too many tries. Wait a minute")
    with _hashing, console.database.read() as session:
        user = accounts.check_password(session, name, password)
    if user is None:
        return page("login.html", None, 401, name=name, error="The name or the password is wrong")
    console.throttle.forgive(*who)
    with console.database.write() as session:
        return _enter(request, console, session, user)


@router.post("/logout")
def log_out(console: TheConsole, visitor: Posting) -> Response:
    with console.database.write() as session:
        accounts.log_out(session, visitor.token)
    response = RedirectResponse("/login", 303)
    response.delete_cookie(console.cookie)
    return response


@router.get("/welcome/{token}")
def follow_link(request: Request, console: TheConsole, token: str) -> Response:
    with console.database.write() as session:
        if user := accounts.find_link(session, token, time.time()).user:
            return _enter(request, console, session, user)
    return page("first_admin.html", None, name="", error=None)


@router.post("/welcome/{token}")
def make_first_admin(
    request: Request, console: TheConsole, token: str, name: Field = "", password: Field = ""
) -> Response:
    with console.database.write() as session:
        link = accounts.find_link(session, token, time.time())
        if link.user is not None:
            raise accounts.AccountError("This link does not make an admin")
        try:
            user = accounts.add_user(session, name, Role.ADMIN, accounts.hash_password(password))
        except accounts.AccountError as error:
            return page("first_admin.html", None, 422, name=name, error=str(error))
        session.delete(link)
        return _enter(request, console, session, user)


def _enter(request: Request, console: Console, session: Session, user: User) -> Response:
    response = RedirectResponse("/", 303)
    token = accounts.log_in(session, user, time.time())
    response.set_cookie(console.cookie, token, httponly=True, samesite="lax", secure=request.url.scheme == "https")
    return response
