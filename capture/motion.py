"""Telling from a thumbnail whether anything moved, and whether the camera still sees at all."""

import cv2
import numpy as np

from core.faces.picture import Pixels
from core.wire.messages import CameraState

CELLS_ACROSS_A_FACE = 5
CHANGED_BY = 8  # grey levels; averaging a cell leaves sensor noise well below this
CHANGED_CELLS = 3
# A clock or a name burnt into the picture must not pass for a scene, or for a live one.
FLAT_CONTRAST = 8  # grey levels, without the darkest and the brightest twentieth
OVERLAY_SHARE = 0.01
BLIND_AFTER_S = 20.0


class Motion:
    def __init__(self, min_face_px: int) -> None:
        self._cell_px = min_face_px / CELLS_ACROSS_A_FACE
        self._latest: Pixels | None = None
        self._reference: Pixels | None = None
        self._at = self._changed_at = self._detailed_at = 0.0

    def moved(self, luma: Pixels, at: float) -> bool:
        """Whether the scene differs from when it last moved, so that slow change adds up."""
        size = [max(1, round(side / self._cell_px)) for side in luma.shape[::-1]]
        cells = cv2.resize(cv2.resize(luma, [2 * side for side in size]), size)
        if _differs(cells, self._latest, 0, OVERLAY_SHARE * cells.size):
            self._changed_at = at
        levels = np.sort(cells[::3, ::3], axis=None)
        if int(levels[-1 - len(levels) // 20]) - int(levels[len(levels) // 20]) > FLAT_CONTRAST:
            self._detailed_at = at
        self._latest, self._at = cells, at
        moved = _differs(cells, self._reference, CHANGED_BY, CHANGED_CELLS)
        if moved:
            self._reference = cells
        return moved

    @property
    def state(self) -> CameraState:
        if self._at - self._detailed_at > BLIND_AFTER_S:
            return CameraState.COVERED
        if self._at - self._changed_at > BLIND_AFTER_S:  # a live sensor never repeats itself exactly
            return CameraState.FROZEN
        return CameraState.WATCHING


def _differs(cells: Pixels, earlier: Pixels | None, by: int, count: float) -> bool:
    if earlier is None or earlier.shape != cells.shape:
        return True
    return bool((cv2.absdiff(cells, earlier) > by).sum() >= count)
