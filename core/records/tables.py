"""The tables. Times are Unix seconds. A change here needs a migration; a test compares the two."""

from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import JSON, Double, Enum, ForeignKey, Index, MetaData, Text, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

# People and webhooks hold on to these ids, so SQLite must never hand one out again.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
MAX_ID = 2**31 - 1


class Role(StrEnum):
    ADMIN = "admin"
    REVIEWER = "reviewer"
    AUDITOR = "auditor"


class Outcome(StrEnum):
    CLEARED = "cleared"
    FLAGGED = "flagged"
    UNUSABLE = "unusable"
    SHED = "shed"
    UNCHECKED = "unchecked"
    """It could not have been flagged: shadow mode, an empty list, an uncalibrated model or a volunteer."""


class VisitState(StrEnum):
    WAITING = "waiting"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


class Answer(StrEnum):
    SAME = "same"
    DIFFERENT = "different"
    CANNOT_TELL = "cannot_tell"


class DeliveryState(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    UNDELIVERED = "undelivered"


class ActionOutcome(StrEnum):
    RIGHT_PERSON = "right_person"
    WRONG_PERSON = "wrong_person"
    NOT_REACHED = "not_reached"


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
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
    external_id: Mapped[str | None] = mapped_column(unique=True)
    """The `id` column of an import."""
    name: Mapped[str] = mapped_column(index=True)
    search_text: Mapped[str] = mapped_column(default="")
    reason: Mapped[str]
    instruction: Mapped[str] = mapped_column(default="")
    added_by: Mapped[str] = mapped_column(default="")
    added_at: Mapped[float]
    revised_at: Mapped[float] = mapped_column(default=0)
    """When its photos last changed, or it was last paused."""
    refusal: Mapped[str | None] = mapped_column(index=True)
    """Why it has no photo, and so is not watched."""
    expires_at: Mapped[float | None] = mapped_column(index=True)
    lapsed: Mapped[bool] = mapped_column(default=False)
    """It has expired, and only a legal hold keeps it."""
    paused_until: Mapped[float | None] = mapped_column(index=True)
    hold: Mapped[bool] = mapped_column(default=False)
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


class Visit(Base):
    """One person's flags, close in time: reviewed once and acted on once."""

    __tablename__ = "visits"
    __table_args__ = (Index(None, "state", "opened_at"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    entry_id: Mapped[int | None] = mapped_column(ForeignKey("entries.id", ondelete="SET NULL"), index=True)
    state: Mapped[VisitState]
    verdicts_required: Mapped[int]
    camera: Mapped[str]
    opened_at: Mapped[float] = mapped_column(index=True)
    expires_at: Mapped[float]
    decided_at: Mapped[float | None]
    last_camera: Mapped[str]
    last_seen_at: Mapped[float]
    denied: Mapped[bool] = mapped_column(default=False)
    """Someone answered "different", or stopped the wrong person: it is known to be a false alert."""
    notified: Mapped[bool] = mapped_column(default=False)
    hold: Mapped[bool] = mapped_column(default=False)
    has_images: Mapped[bool] = mapped_column(default=True, index=True)
    entry: Mapped[Entry | None] = relationship()
    flags: Mapped[list["Flag"]] = relationship(order_by="Flag.id", back_populates="visit")
    verdicts: Mapped[list["Verdict"]] = relationship(order_by="Verdict.id")
    actions: Mapped[list["Action"]] = relationship(order_by="Action.number", back_populates="visit")

    @property
    def standing_verdicts(self) -> list["Verdict"]:
        return [verdict for verdict in self.verdicts if verdict.withdrawn_at is None]

    @property
    def standing_action(self) -> "Action | None":
        return next((action for action in self.actions if action.cancelled_at is None), None)


class Flag(Base):
    __tablename__ = "flags"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    passage: Mapped[str] = mapped_column(unique=True)
    visit_id: Mapped[int] = mapped_column(ForeignKey("visits.id"), index=True)
    camera: Mapped[str]
    score: Mapped[float]
    threshold: Mapped[float]
    rarity: Mapped[float]
    """The share of strangers who would score as high, against the list as it then was."""
    model: Mapped[str]
    vector: Mapped[bytes | None] = mapped_column(deferred=True)
    """Tells whether a later flag is of the same face. It is deleted with the shots."""
    verdicts_required: Mapped[int]
    seen_at: Mapped[float]
    raised_at: Mapped[float] = mapped_column(index=True)
    visit: Mapped[Visit] = relationship(back_populates="flags")
    shots: Mapped[list["FlagShot"]] = relationship(order_by="FlagShot.quality.desc()", cascade="all, delete-orphan")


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
    """A browser that is logged in or, with a name, an API token. Only the secret's hash is stored."""

    __tablename__ = "logins"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    token_hash: Mapped[str] = mapped_column(unique=True)
    token_name: Mapped[str | None]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    created_at: Mapped[float]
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

    id: Mapped[int] = mapped_column(primary_key=True)
    visit_id: Mapped[int] = mapped_column(ForeignKey("visits.id"), index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    answer: Mapped[Answer]
    given_at: Mapped[float]
    withdrawn_at: Mapped[float | None]
    user: Mapped[User] = relationship()


class Action(Base):
    __tablename__ = "actions"
    __table_args__ = NEVER_REUSE_IDS

    number: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True)
    """Random, so that it is unique across sites and restored backups."""
    visit_id: Mapped[int] = mapped_column(ForeignKey("visits.id"), index=True)
    created_at: Mapped[float] = mapped_column(index=True)
    cancelled_at: Mapped[float | None]
    outcome: Mapped[ActionOutcome | None]
    outcome_by: Mapped[str | None]
    visit: Mapped[Visit] = relationship(back_populates="actions")
    deliveries: Mapped[list["Delivery"]] = relationship(order_by="Delivery.id", back_populates="action")


class Delivery(Base):
    """The outbox: one message on one channel, written with the verdict or withdrawal that causes it."""

    __tablename__ = "deliveries"

    id: Mapped[int] = mapped_column(primary_key=True)
    action_number: Mapped[int] = mapped_column(ForeignKey("actions.number"), index=True)
    channel: Mapped[str]
    cancels: Mapped[bool] = mapped_column(default=False)
    state: Mapped[DeliveryState] = mapped_column(default=DeliveryState.PENDING, index=True)
    created_at: Mapped[float] = mapped_column(index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    next_attempt_at: Mapped[float] = mapped_column(default=0)
    last_error: Mapped[str | None]
    action: Mapped[Action] = relationship(back_populates="deliveries")


class ThinHours(Base):
    """A weekly stretch of the site's local time in which one verdict is enough."""

    __tablename__ = "thin_hours"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    weekdays: Mapped[str]
    """The days on which it begins, as digits with Monday 0."""
    start_minute: Mapped[int]
    end_minute: Mapped[int]


class AuditRow(Base):
    __tablename__ = "audit"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    at: Mapped[float]
    actor: Mapped[str]
    event: Mapped[str] = mapped_column(index=True)
    detail: Mapped[str]
    """JSON, as the very text that was sealed."""
    seal: Mapped[str]


class ScoreCount(Base):
    __tablename__ = "score_counts"

    hour: Mapped[int] = mapped_column(primary_key=True)
    hundredths: Mapped[int] = mapped_column(primary_key=True)
    count: Mapped[int]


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
