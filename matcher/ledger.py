"""Storing flags and counts. Both are unique by passage, so storing one twice changes nothing."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from core.faces.photos import to_jpeg
from core.records.tables import CountedPassage, Entry, Flag, FlagShot, FlagState, Outcome, PassageCount, WalkSighting
from matcher.fusion import FUSED_SHOTS
from matcher.judge import Case, Finding

Tally = Counter[tuple[str, Outcome]]
"""Passages by camera and outcome."""


def store_flag(session: Session, finding: Finding, model: str, verdicts: int | None, now: float) -> bool:
    """Store the flag or, while it waits, its better shots. Returns whether it is new.

    With no number of `verdicts`, as in shadow mode, only volunteers are noted.
    """
    flag = session.scalar(select(Flag).where(Flag.passage == finding.passage))
    is_new = flag is None
    if flag is None:
        entry = session.get(Entry, finding.match.entry_id)  # it may have been removed a moment ago
        if entry is not None and entry.walk_test_id is not None:
            session.merge(WalkSighting(walk_test_id=entry.walk_test_id, camera=finding.camera, entry_id=entry.id))
        if entry is None or entry.walk_test_id is not None or verdicts is None:
            return False
        flag = Flag(
            passage=finding.passage,
            camera=finding.camera,
            entry_id=finding.match.entry_id,
            score=finding.match.score,
            threshold=finding.threshold,
            model=model,
            verdicts_required=verdicts,
            state=FlagState.WAITING,
            seen_at=finding.seen_at,
            raised_at=now,
        )
        session.add(flag)
    elif flag.state is not FlagState.WAITING or flag.entry_id != finding.match.entry_id:
        return False
    flag.score = max(flag.score, finding.match.score)
    stored = {shot.number for shot in flag.shots}
    shots = flag.shots + [
        FlagShot(number=shot.number, quality=shot.quality, jpeg=to_jpeg(shot.pixels))
        for shot, _ in finding.face.looks
        if shot.number not in stored
    ]
    # What a reviewer has judged stays on the record.
    kept = 2 * FUSED_SHOTS if flag.verdicts else FUSED_SHOTS
    flag.shots = (shots if flag.verdicts else sorted(shots, key=lambda shot: -shot.quality))[:kept]
    return is_new


def uncounted(session: Session, cases: Sequence[Case], now: float) -> list[Case]:
    """The ended passages that have no flag and were not counted before. They now count as counted."""
    ids = [case.passage for case in cases]
    known = {
        *session.scalars(select(Flag.passage).where(Flag.passage.in_(ids))),
        *session.scalars(select(CountedPassage.passage).where(CountedPassage.passage.in_(ids))),
    }
    fresh = [case for case in cases if case.passage not in known]
    session.add_all(CountedPassage(passage=case.passage, hour=_hour(now)) for case in fresh)
    session.execute(delete(CountedPassage).where(CountedPassage.hour < _hour(now) - 1))
    return fresh


def store_counts(session: Session, tally: Tally, now: float) -> None:
    for (camera, outcome), count in tally.items():
        row = session.get(PassageCount, (_hour(now), camera, outcome))
        if row is None:
            session.add(PassageCount(hour=_hour(now), camera=camera, outcome=outcome, count=count))
        else:
            row.count += count


def _hour(now: float) -> int:
    return int(now // 3600)
