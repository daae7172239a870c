"""A neural descriptor of an aligned face: SFace, or a site's own model."""

from pathlib import Path

import cv2

from core.faces.alignment import SIDE
from core.faces.inference import Network
from core.faces.models import ModelError
from core.faces.picture import Floats, Pixels
from core.settings import Onnx


class Embedding:
    def __init__(self, path: Path, expects: Onnx, quick: bool = False) -> None:
        self._takes_rgb = expects.channels == "rgb"
        try:
            self._network = Network(path, (SIDE, SIDE), expects.mean, expects.scale, quick)
        except RuntimeError:
            raise ModelError(f"{path} is not an ONNX model whose first input is 1×3×{SIDE}×{SIDE}") from None

    def __call__(self, aligned: Pixels) -> Floats:
        return self._network(cv2.cvtColor(aligned, cv2.COLOR_BGR2RGB) if self._takes_rgb else aligned)[0].ravel()
