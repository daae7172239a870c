"""The threshold that keeps a budget, read from a measured table of strangers' scores."""

import math
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from core.records.status import ThresholdStatus
from core.settings import Settings

TABLES = Path(__file__).with_name("tables")


class Tail(msgspec.Struct, frozen=True):
    """The scores that these shares of comparisons between strangers exceed, from common to rare."""

    shares: list[float]
    scores: list[float]


@cache
def shipped_tail(model: str) -> Tail:
    return msgspec.json.decode((TABLES / f"{model}.json").read_bytes(), type=Tail)


def threshold_for(model: str, budget: float, photos: int) -> ThresholdStatus:
    tail = shipped_tail(model)
    rarity = -math.log10(1 - (1 - budget / 10_000) ** (1 / max(photos, 1)))
    rarities = -np.log10(tail.shares)
    if rarity <= rarities[-1]:
        return ThresholdStatus(float(np.interp(rarity, rarities, tail.scores)), budget, "shipped table")
    slope = (tail.scores[-1] - tail.scores[-5]) / (rarities[-1] - rarities[-5])
    return ThresholdStatus(float(tail.scores[-1] + slope * (rarity - rarities[-1])), budget, "extrapolated")


def site_threshold(settings: Settings, model: str, photos: int) -> ThresholdStatus:
    if settings.matcher.threshold is not None:
        return ThresholdStatus(settings.matcher.threshold, None, "fixed")
    return threshold_for(model, settings.matcher.budget, photos)
