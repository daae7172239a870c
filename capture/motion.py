"""Telling from a thumbnail whether anything moved, and whether the camera still sees at all."""

import cv2

from core.faces.picture import Pixels
from core.wire.messages import CameraState

CELLS_ACROSS_A_FACE = 5
CHANGED_BY = 8  # grey levels; averaging a cell leaves sensor noise well below this
CHANGED_CELLS = 3
FLAT_CONTRAST = 3.0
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
        if _differs(cells, self._latest, 0, 1):
            self._changed_at = at
        if cv2.meanStdDev(cells)[1].item() > FLAT_CONTRAST:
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


def _differs(cells: Pixels, earlier: Pixels | None, by: int, count: int) -> bool:
    if earlier is None or earlier.shape != cells.shape:
        return True
    return bool((cv2.absdiff(cells, earlier) > by).sum() >= count)
