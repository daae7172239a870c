"""Following faces from look to look by where they should be, their size and their appearance."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from core.faces.picture import Face, Floats, Pixels, crop

PATCH_PX = 10
# A walker who is unseen for this long has left. Someone who has lingered may only have looked away.
PATIENCE_S = (0.7, 5.0)
MAX_GROWTH = 1.6
UNLIKE, ALIKE = 0.35, 0.85  # correlation of patches: never the same face below, probably so above
FIRST_STEP_SPANS = 5.0  # a runner's speed is unknown until the second sighting
NO_MATCH = 8.0


@dataclass(frozen=True)
class Sighting:
    face: Face
    appearance: Floats

    @classmethod
    def of(cls, face: Face, image: Pixels, scale: float) -> "Sighting":
        """From a face found on `image`, which is the frame reduced by `scale`."""
        head = crop(image, face.surroundings(1.5))
        patch = (
            cv2.resize(head, (PATCH_PX, PATCH_PX), interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
        )
        patch -= patch.mean()
        return cls(face.moved(1 / scale), patch / (np.linalg.norm(patch) + 1e-6))


@dataclass(eq=False)
class Track:
    latest: Sighting
    first_at: float
    last_at: float
    sightings: int = 1
    missing_since: float | None = None
    doubted: bool = False
    """It may have passed to another person. Whoever checks that clears this."""
    velocity: Floats = field(default_factory=lambda: np.zeros(2))

    def follow(self, sighting: Sighting, at: float) -> None:
        step = (sighting.face.centre - self.latest.face.centre) / max(at - self.last_at, 1e-3)
        self.velocity = step if self.sightings == 1 else (self.velocity + step) / 2
        likeness = sighting.appearance @ self.latest.appearance
        self.doubted |= bool(likeness < (0.7 if self.missing_since is None else ALIKE))
        self.latest, self.last_at, self.missing_since = sighting, at, None
        self.sightings += 1

    def has_left(self, at: float) -> bool:
        patience = float(np.clip((self.last_at - self.first_at) / 5, *PATIENCE_S))
        return self.missing_since is not None and at - self.missing_since >= patience


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []

    def update(self, sightings: list[Sighting], at: float) -> None:
        matches = self._match(sightings, at)
        for index, track in enumerate(self.tracks):
            if index in matches:
                track.follow(sightings[matches[index]], at)
            elif track.missing_since is None:
                track.missing_since = at
        taken = set(matches.values())
        self.tracks += [Track(each, at, at) for index, each in enumerate(sightings) if index not in taken]

    def remove_departed(self, at: float) -> list[Track]:
        departed = [track for track in self.tracks if track.has_left(at)]
        self.tracks = [track for track in self.tracks if track not in departed]
        return departed

    def _match(self, sightings: list[Sighting], at: float) -> dict[int, int]:
        if not self.tracks or not sightings:
            return {}
        known = [track.latest for track in self.tracks]
        unseen_s = np.array([[min(at - track.last_at, 1.0)] for track in self.tracks])
        spans = np.array([[each.face.span] for each in known])
        expected = [each.face.centre for each in known] + unseen_s * [each.velocity for each in self.tracks]
        distance = (
            np.linalg.norm(expected[:, None] - [each.face.centre for each in sightings], axis=2) / spans
        )
        growth = np.abs(np.log([each.face.span for each in sightings] / spans))
        likeness = (
            np.array([each.appearance for each in known]) @ np.array([s.appearance for s in sightings]).T
        )

        is_new = np.array([[track.sightings == 1] for track in self.tracks])
        reach = np.where(is_new, np.where(likeness > ALIKE, FIRST_STEP_SPANS, 1.5), 0.7 + 1.5 * unseen_s)
        possible = (distance < reach) & (growth < np.log(MAX_GROWTH)) & (likeness > UNLIKE)
        cost = np.where(possible, distance + 3 * growth + 3 * (1 - likeness), NO_MATCH)
        pairs = zip(*linear_sum_assignment(cost), strict=True)
        return {int(track): int(sighting) for track, sighting in pairs if possible[track, sighting]}
