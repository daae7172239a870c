"""What the matcher knows about the running site, left in the database for the console and the terminal."""

import msgspec
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from core.records.tables import Outcome, PassageCount, Status

KEY = "matcher"
SILENT_AFTER_S = 5


class CameraStatus(msgspec.Struct, frozen=True):
    state: str
    detail: str
    connected_at: float | None
    in_view: int
    skipping: bool


class ThresholdStatus(msgspec.Struct, frozen=True):
    value: float
    budget: float | None
    """Empty when the site fixed the threshold, which then promises nothing."""
    source: str

    @property
    def summary(self) -> str:
        if self.budget is None:
            return f"threshold {self.value:.3f}, fixed in the settings, so no false-alert budget is kept"
        return f"threshold {self.value:.3f} for {self.budget:g} false alerts per 10,000 strangers ({self.source})"


class SiteStatus(msgspec.Struct, frozen=True):
    at: float
    method: str
    threshold: ThresholdStatus
    entries: int
    undescribed_photos: int
    workers: int
    backlog_s: float
    shedding: bool
    wrong_method: bool
    cameras: dict[str, CameraStatus]


def write_status(session: Session, status: SiteStatus) -> None:
    session.merge(Status(key=KEY, value=msgspec.to_builtins(status)))


def read_status(session: Session, now: float) -> SiteStatus | None:
    """Nothing if the matcher has fallen silent: old news must not pass for health."""
    row = session.get(Status, KEY)
    if row is None or now - row.value["at"] > SILENT_AFTER_S:
        return None
    return msgspec.convert(row.value, SiteStatus)


def passage_counts(session: Session, since: float = 0) -> dict[Outcome, int]:
    totals = select(PassageCount.outcome, func.sum(PassageCount.count)).group_by(PassageCount.outcome)
    rows = session.execute(totals.where(PassageCount.hour >= since // 3600))
    return dict.fromkeys(Outcome, 0) | dict(rows.all())
