"""The Haar cascade detector of the `gabor` method. It comes with OpenCV, so nothing is downloaded."""

from pathlib import Path

import cv2
import numpy as np

from core.faces.alignment import MIDDLE, TEMPLATE
from core.faces.picture import Face, Floats, Pixels, grey

CASCADE = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"

# A cascade gives a loose square and no landmarks. These place a typical face within that square.
FACE_WIDTH, FACE_HEIGHT = 0.82, 1.1
LANDMARKS = (TEMPLATE - MIDDLE) / 90


class Haar:
    smallest_face_px = 18
    close_up_px = 96
    sure_confidence = 0.8

    def __init__(self) -> None:
        self._cascade = cv2.CascadeClassifier(str(CASCADE))

    def find(self, image: Pixels) -> list[Face]:
        return self._detect(image, step=1.15, sides=(0, max(image.shape)))

    def find_close_up(self, image: Pixels) -> list[Face]:
        """Fine steps around the size expected: the mean of many hits is a steadier box."""
        return self._detect(image, step=1.04, sides=(self.close_up_px * 3 // 8, self.close_up_px * 3 // 4))

    def refine(self, pixels: Pixels, landmarks: Floats) -> Floats:
        return landmarks  # even YuNet's landmarks gain the gabor descriptor only a point or two

    def _detect(self, image: Pixels, step: float, sides: tuple[int, int]) -> list[Face]:
        least, most = sides
        boxes, hits = self._cascade.detectMultiScale2(
            grey(image), scaleFactor=step, minNeighbors=3, minSize=(least, least), maxSize=(most, most)
        )
        faces = []
        for (left, top, side, _), count in zip(np.asarray(boxes).tolist(), np.ravel(hits), strict=True):
            centre = np.array([left, top]) + side / 2
            confidence = float(count / (count + 3))
            faces.append(Face(centre, side * FACE_WIDTH, side * FACE_HEIGHT, centre + LANDMARKS * side, confidence))
        return faces
