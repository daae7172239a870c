"""Everything that keeps the site from seeing or acting, in plain words."""

from collections.abc import Iterator

from sqlalchemy.orm import Session

from core.records.status import SiteStatus
from core.settings import Settings
from review import accounts, queue

BACKLOG_S = 3
CAMERA_WORDS = {
    "connecting": "is connecting",
    "down": "is down",
    "frozen": "shows a frozen picture",
    "covered": "is covered or dark",
    "ended": "has stopped",
    "silent": "is not being watched",
}


def problems(session: Session, status: SiteStatus | None, settings: Settings, now: float) -> list[str]:
    found = list(_blind_spots(status))
    needed, users = settings.review.verdicts, len(accounts.active_users(session))
    if users < needed:
        found.append(
            f"A flag needs {needed} people to confirm it, but the site has {users}. See `checkpoint users add`."
        )
    if failing := queue.failing_actions(session, since=now - 3600):
        found.append(f"Actions of the last hour that have not been delivered: {failing}. See History.")
    return found


def _blind_spots(status: SiteStatus | None) -> Iterator[str]:
    if status is None:
        yield "The matcher is not running, so nobody is being checked."
        return
    if not status.cameras:
        yield "The site has no camera. Add one to checkpoint.toml."
    for name, camera in status.cameras.items():
        if words := CAMERA_WORDS.get(camera.state):
            yield f"Camera {name} {words}{f': {camera.detail}' if camera.detail else ''}."
        elif camera.skipping:
            yield f"Camera {name} is skipping frames to stay live, so people may be missed."
    if not status.entries:
        yield "The watchlist is empty, so nobody can be flagged."
    if status.undescribed_photos:
        yield f"Enrolled photos that match nobody, as this method sees no face in them: {status.undescribed_photos}."
    if status.wrong_method:
        yield "A stage uses another method than the matcher, and its work is refused. Restart every stage."
    if not status.workers:
        yield "No worker is running, so nobody is being checked."
    elif status.backlog_s > BACKLOG_S:
        yield f"The workers are {status.backlog_s:.0f} s behind. Raise worker.count."
    if status.shedding:
        yield "Work was shed in the last minute, so some people were not checked."
