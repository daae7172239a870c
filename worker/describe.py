"""A worker's whole job. It keeps nothing from one shot to the next."""

import numpy as np

from core.faces.methods import Method
from core.wire.messages import Descriptor, ShotMessage


def describe(shot: ShotMessage, method: Method) -> Descriptor:
    vector = method.describe(shot.pixels, np.array(shot.landmarks))
    return Descriptor(shot.passage, shot.number, method.model, buffer=vector.astype("<f4").tobytes())
