"""What is done to the photos, and which are used, in each of the paper's experiments."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2

from core.faces.picture import Pixels

ORIGINAL, DETECTED = "original", "detected"
MORE_ENROLLED = 4
HEIGHTS = (91, 100, 128, 144)
FORMATS = {"jpg": [cv2.IMWRITE_JPEG_QUALITY, 75], "png": [], "bmp": []}  # 75 is libjpeg's default


def converted(pixels: Pixels, suffix: str) -> Pixels:
    decoded = cv2.imdecode(cv2.imencode(f".{suffix}", pixels, FORMATS[suffix])[1], cv2.IMREAD_COLOR)
    assert decoded is not None
    return decoded


def scaled(pixels: Pixels, height: int) -> Pixels:
    scale = height / len(pixels)
    size = max(1, round(pixels.shape[1] * scale)), height
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


TREATMENTS: dict[str, Callable[[Pixels], Pixels]] = {
    **{suffix: partial(converted, suffix=suffix) for suffix in FORMATS},
    **{f"height-{height}": partial(scaled, height=height) for height in HEIGHTS},
}


@dataclass(frozen=True)
class Condition:
    name: str
    experiment: str
    descriptors: str = ORIGINAL
    """A treatment of the photos, or a variant of the descriptor."""
    baseline: str | None = None
    """The condition that it differs from in one thing."""
    detected_only: bool = True
    more: bool = False


def conditions(quick: bool) -> list[Condition]:
    first = [
        Condition(ORIGINAL, "Photos as they come", detected_only=False),
        Condition(DETECTED, found := "Without photos where no face is found", baseline=ORIGINAL),
        Condition(f"{DETECTED}-more", found, baseline=DETECTED, more=True),
    ]
    if quick:
        return first
    sizes = [f"height-{height}" for height in HEIGHTS]
    return [
        *first,
        *(Condition(suffix, "File formats", suffix, DETECTED) for suffix in FORMATS),
        *(Condition(size, "Resolution", size, DETECTED) for size in sizes),
        *(Condition(f"{size}-more", "Resolution", size, f"{DETECTED}-more", more=True) for size in sizes),
    ]
