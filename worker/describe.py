"""A worker's whole job. It keeps nothing from one shot to the next."""

import numpy as np

from core.faces.methods import Method
from core.wire.messages import Descriptor, ShotMessage


def describe(shot: ShotMessage, method: Method) -> Descriptor:
    # Mirroring every other shot costs nothing, and makes their errors less alike before they are fused.
    vector = method.describe(shot.pixels, np.array(shot.landmarks), mirrored=shot.number % 2 == 1)
    return Descriptor(shot.passage, shot.number, method.model, buffer=vector.astype("<f4").tobytes())
