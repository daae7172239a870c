"""The tables. Times are Unix seconds. A change here needs a migration; a test compares the two."""

from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import JSON, Double, Enum, ForeignKey, MetaData, Text, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

# People and webhooks hold on to these ids, so SQLite must never hand one out again.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


class Role(StrEnum):
    ADMIN = "admin"
    REVIEWER = "reviewer"


class Outcome(StrEnum):
    CLEARED = "cleared"
    FLAGGED = "flagged"
    UNUSABLE = "unusable"
    SHED = "shed"


class FlagState(StrEnum):
    WAITING = "waiting"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    CANCELLED = "cancelled"


class Answer(StrEnum):
    SAME = "same"
    DIFFERENT = "different"
    CANNOT_TELL = "cannot_tell"


class Delivery(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    UNDELIVERED = "undelivered"
    CONSOLE_ONLY = "console_only"


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        dict[str, Any]: JSON,
        StrEnum: Enum(StrEnum, native_enum=False, length=16, values_callable=lambda kind: list(map(str, kind))),
    }


class Entry(Base):
    __tablename__ = "entries"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(index=True)
    reason: Mapped[str]
    added_at: Mapped[float]
    expires_at: Mapped[float | None] = mapped_column(index=True)
    walk_test_id: Mapped[int | None] = mapped_column(ForeignKey("walk_tests.id"))
    """Set for a volunteer, who is counted when found and is never flagged."""
    photos: Mapped[list["Photo"]] = relationship(order_by="Photo.id", passive_deletes="all")


class Photo(Base):
    """The head, cut from an enrolled photo. Bystanders and the file's metadata are not kept."""

    __tablename__ = "photos"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    entry_id: Mapped[int] = mapped_column(ForeignKey("entries.id", ondelete="CASCADE"), index=True)
    digest: Mapped[str] = mapped_column(index=True)
    jpeg: Mapped[bytes] = mapped_column(deferred=True)


class PhotoDescriptor(Base):
    __tablename__ = "descriptors"

    photo_id: Mapped[int] = mapped_column(ForeignKey("photos.id", ondelete="CASCADE"), primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    vector: Mapped[bytes | None]
    """Empty where this model's detector finds no face in the photo."""


class WatchlistChange(Base):
    """Lets the matcher reload only the entries that changed."""

    __tablename__ = "watchlist_changes"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    entry_id: Mapped[int]


class Flag(Base):
    __tablename__ = "flags"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    passage: Mapped[str] = mapped_column(unique=True)
    camera: Mapped[str]
    entry_id: Mapped[int | None] = mapped_column(ForeignKey("entries.id", ondelete="SET NULL"), index=True)
    score: Mapped[float]
    threshold: Mapped[float]
    model: Mapped[str]
    verdicts_required: Mapped[int]
    state: Mapped[FlagState] = mapped_column(index=True)
    seen_at: Mapped[float]
    raised_at: Mapped[float] = mapped_column(index=True)
    decided_at: Mapped[float | None]
    entry: Mapped[Entry | None] = relationship()
    shots: Mapped[list["FlagShot"]] = relationship(order_by="FlagShot.quality.desc()", cascade="all, delete-orphan")
    verdicts: Mapped[list["Verdict"]] = relationship(order_by="Verdict.given_at")
    action: Mapped["Action | None"] = relationship(back_populates="flag")


class FlagShot(Base):
    __tablename__ = "flag_shots"
    __table_args__ = (UniqueConstraint("flag_id", "number"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    flag_id: Mapped[int] = mapped_column(ForeignKey("flags.id", ondelete="CASCADE"))
    number: Mapped[int]
    quality: Mapped[float]
    jpeg: Mapped[bytes] = mapped_column(deferred=True)


class User(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    login: Mapped[str] = mapped_column(unique=True)
    """The name without letter case, so that `Ana` and `ana` cannot count as two reviewers."""
    role: Mapped[Role]
    password_hash: Mapped[str | None]
    removed: Mapped[bool] = mapped_column(default=False)
    """A removed user's row stays, since verdicts point to it."""


class Login(Base):
    """A browser that is logged in. Only the token's hash is stored."""

    __tablename__ = "logins"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    expires_at: Mapped[float]
    user: Mapped[User] = relationship()


class LoginLink(Base):
    """Logs its holder in as the user or, with no user, lets them become the first admin."""

    __tablename__ = "login_links"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    expires_at: Mapped[float]
    user: Mapped[User | None] = relationship()


class Verdict(Base):
    __tablename__ = "verdicts"

    flag_id: Mapped[int] = mapped_column(ForeignKey("flags.id", ondelete="CASCADE"), primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    answer: Mapped[Answer]
    given_at: Mapped[float]
    user: Mapped[User] = relationship()


class Action(Base):
    """The outbox: written with the verdict that confirms a flag, and delivered from here."""

    __tablename__ = "actions"

    id: Mapped[str] = mapped_column(primary_key=True)
    flag_id: Mapped[int] = mapped_column(ForeignKey("flags.id"), unique=True)
    created_at: Mapped[float]
    delivery: Mapped[Delivery] = mapped_column(index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    next_attempt_at: Mapped[float]
    last_error: Mapped[str | None]
    flag: Mapped[Flag] = relationship(back_populates="action")


class PassageCount(Base):
    __tablename__ = "passage_counts"

    hour: Mapped[int] = mapped_column(primary_key=True)
    """Unix seconds ÷ 3,600."""
    camera: Mapped[str] = mapped_column(primary_key=True)
    outcome: Mapped[Outcome] = mapped_column(primary_key=True)
    count: Mapped[int]


class CountedPassage(Base):
    """A passage's random id, kept only while capture might resend it, so that it is counted once."""

    __tablename__ = "counted_passages"

    passage: Mapped[str] = mapped_column(primary_key=True)
    hour: Mapped[int] = mapped_column(index=True)


class Calibration(Base):
    __tablename__ = "calibrations"

    id: Mapped[int] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    started_at: Mapped[float]
    finished_at: Mapped[float | None]
    histogram: Mapped[dict[str, Any]]
    """How many people's best scores round up to each multiple of 0.002."""
    entries: Mapped[float]
    photos: Mapped[float]
    repeats: Mapped[int]


class WalkTest(Base):
    __tablename__ = "walk_tests"

    id: Mapped[int] = mapped_column(primary_key=True)
    started_at: Mapped[float]
    ends_at: Mapped[float]
    volunteers: Mapped[int]


class WalkSighting(Base):
    __tablename__ = "walk_sightings"

    walk_test_id: Mapped[int] = mapped_column(ForeignKey("walk_tests.id"), primary_key=True)
    camera: Mapped[str] = mapped_column(primary_key=True)
    entry_id: Mapped[int] = mapped_column(primary_key=True)


class Status(Base):
    __tablename__ = "status"

    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[dict[str, Any]]
