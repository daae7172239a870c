"""The YuNet detector, which also gives five landmarks."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from core.faces.alignment import MIDDLE, to_template
from core.faces.inference import Network
from core.faces.picture import Face, Floats, Pixels, Region, at_centre, crop

STRIDES = (8, 16, 32)
MIN_CONFIDENCE = 0.6
MAX_OVERLAP = 0.3
UPRIGHT_ZOOM = 0.7
SPREAD = 0.04  # its landmarks sit closer together than those that face models were trained on


class YuNet:
    smallest_face_px = 13
    close_up_px = 128
    sure_confidence = 0.82

    def __init__(self, path: Path) -> None:
        self._path = path
        self._for_video: tuple[tuple[int, ...], Network] | None = None

    @cached_property
    def _any_size(self) -> Network:
        return Network(self._path)

    @cached_property
    def _close_up(self) -> Network:
        return Network(self._path, (self.close_up_px, self.close_up_px))

    def find(self, image: Pixels) -> list[Face]:
        return _detect(self._any_size, _padded(image))

    def find_in_video(self, image: Pixels) -> list[Face]:
        image = _padded(image)
        if self._for_video is None or self._for_video[0] != image.shape:
            self._for_video = image.shape, Network(self._path, image.shape[:2], quick=True)
        return _detect(self._for_video[1], image)

    def find_close_up(self, image: Pixels) -> list[Face]:
        return _detect(self._close_up, image)

    def refine(self, pixels: Pixels, landmarks: Floats) -> Floats:
        """YuNet underrates a head's tilt and leans one way. Looks at the face upright, then mirrored, undo both."""
        upright = self._look_again(pixels, landmarks, mirrored=False)
        mean = (upright + self._look_again(pixels, upright, mirrored=True)) / 2
        return np.asarray(mean + SPREAD * (mean - mean.mean(axis=0)))

    def _look_again(self, pixels: Pixels, landmarks: Floats, mirrored: bool) -> Floats:
        side = self.close_up_px
        transform = to_template(landmarks) * UPRIGHT_ZOOM
        transform[:, 2] += side / 2 - UPRIGHT_ZOOM * MIDDLE
        if mirrored:
            transform[0] = (0, 0, side - 1) - transform[0]
        faces = self.find_close_up(cv2.warpAffine(pixels, transform, (side, side), borderMode=cv2.BORDER_REPLICATE))
        if (face := at_centre(faces, side)) is None:
            return landmarks
        back = cv2.invertAffineTransform(transform)
        found = face.landmarks[[1, 0, 2, 4, 3]] if mirrored else face.landmarks
        return np.asarray(found @ back[:, :2].T + back[:, 2])


def _padded(image: Pixels) -> Pixels:
    height, width = (side + -side % STRIDES[-1] for side in image.shape[:2])
    return crop(image, Region(0, 0, width, height))


def _detect(network: Network, image: Pixels) -> list[Face]:
    outputs = network(image)
    faces: list[Face] = []
    boxes, confidences, landmarks = [], [], []
    for level, stride in enumerate(STRIDES):
        is_face, is_object, box, points = outputs[level :: len(STRIDES)]
        confidence = np.sqrt(is_face[:, 0] * is_object[:, 0])
        (cells,) = np.nonzero(confidence > MIN_CONFIDENCE)
        if not len(cells):
            continue
        corner = np.column_stack(np.divmod(cells, image.shape[1] // stride)[::-1])
        size = np.exp(box[cells, 2:]) * stride
        boxes.append(np.hstack([(corner + box[cells, :2]) * stride - size / 2, size]))
        landmarks.append((corner[:, None] + points[cells].reshape(-1, 5, 2)) * stride)
        confidences.append(confidence[cells])
    if not boxes:
        return faces
    box, confidence, points = np.concatenate(boxes), np.concatenate(confidences), np.concatenate(landmarks)
    for best in cv2.dnn.NMSBoxes(box.tolist(), confidence.tolist(), MIN_CONFIDENCE, MAX_OVERLAP):
        width, height = box[best, 2:].tolist()
        centre = box[best, :2] + box[best, 2:] / 2
        faces.append(Face(centre, width, height, points[best], float(confidence[best])))
    return faces
