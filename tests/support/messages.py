"""Shots and descriptors made up for testing logic."""

import numpy as np

from core.faces.alignment import TEMPLATE
from core.faces.methods import unit
from core.wire.messages import End, ShotMessage


def shot(passage="p", number=0, quality=0.5, camera="door", model="model"):
    return ShotMessage(
        passage=passage,
        number=number,
        camera=camera,
        model=model,
        at=float(number),
        quality=quality,
        landmarks=tuple(map(tuple, TEMPLATE.tolist())),
        side=16,
        buffer=bytes(16 * 16 * 3),
    )


def end(passage="p", shots=(), flaw=None):
    return End(passage, "door", 0, 1, tuple(shots), flaw)


def face(seed, look=0, noise=0.4):
    """Unrelated for different seeds; alike, but not the same, for different looks."""
    own = np.random.default_rng(seed).normal(size=128)
    return unit(own + noise * np.random.default_rng((seed, look + 1)).normal(size=128) * bool(look))
