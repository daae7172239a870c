"""The SFace descriptor."""

from pathlib import Path

from core.faces.alignment import SIDE
from core.faces.inference import Network
from core.faces.picture import Floats, Pixels


class SFace:
    def __init__(self, path: Path) -> None:
        self._network = Network(path, SIDE)

    def __call__(self, aligned: Pixels) -> Floats:
        return self._network(aligned[:, :, ::-1])[0]  # the model takes RGB
