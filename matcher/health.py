"""What the matcher has heard of the cameras, and of trouble that should stay in sight for a while."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable

from core.records.status import SILENT_AFTER_S, CameraStatus
from core.wire.messages import CameraHealth, End

SHOWN_FOR_S = 60
RECENT_PASSAGES = 100
UNHEARD = CameraStatus("silent", "capture is not reporting on it", None, 0, False)


class Health:
    def __init__(self, cameras: Iterable[str]) -> None:
        self._heard: dict[str, tuple[float, CameraStatus]] = dict.fromkeys(cameras, (-math.inf, UNHEARD))
        self._recent: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=RECENT_PASSAGES))
        self.shed_at = self.wrong_method_at = -math.inf

    def hear(self, health: CameraHealth, now: float) -> None:
        recent = Counter(self._recent[health.camera])
        status = CameraStatus(health.state, health.detail, health.connected_at, health.in_view, health.skipping, recent)
        self._heard[health.camera] = now, status

    def note_passage(self, end: End) -> None:
        self._recent[end.camera].append(str(end.flaw or "usable"))

    def cameras(self, now: float) -> dict[str, CameraStatus]:
        return {name: status if now - at < SILENT_AFTER_S else UNHEARD for name, (at, status) in self._heard.items()}

    def shedding(self, now: float) -> bool:
        return now - self.shed_at < SHOWN_FOR_S

    def wrong_method(self, now: float) -> bool:
        return now - self.wrong_method_at < SILENT_AFTER_S
