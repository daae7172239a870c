"""A neural descriptor of an aligned face: SFace, or a site's own model."""

from pathlib import Path

from core.faces.alignment import SIDE
from core.faces.inference import Network
from core.faces.models import ModelError
from core.faces.picture import Floats, Pixels
from core.settings import Onnx


class Embedding:
    def __init__(self, path: Path, expects: Onnx, quick: bool = False) -> None:
        self._channel_step = -1 if expects.channels == "rgb" else 1
        try:
            self._network = Network(path, (SIDE, SIDE), expects.mean, expects.scale, quick)
        except RuntimeError:
            raise ModelError(f"{path} is not an ONNX model whose first input is 1×3×{SIDE}×{SIDE}") from None

    def __call__(self, aligned: Pixels) -> Floats:
        return self._network(aligned[:, :, :: self._channel_step])[0].ravel()
