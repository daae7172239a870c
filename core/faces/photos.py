"""Reading photos as phones, scanners and browsers save them, and storing crops as JPEG."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from core import CheckpointError
from core.faces.picture import Pixels

MAX_MEGAPIXELS = 250
# Naming the formats keeps Pillow from handing a disguised file to an outside program, as it does with EPS.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "PPM", "GIF")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif", ".tif", ".tiff", ".bmp"}
    | {".pgm", ".ppm", ".gif"}
)

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # read_photo applies its own limit, with a clearer message


class PhotoError(CheckpointError):
    """A photo that cannot be used. The message gives the cause; the caller names the file."""


def is_photo(path: Path) -> bool:
    """Whether a file met in a folder is meant as a photo. Hidden files such as `._a.jpg` are not."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    try:
        if path.is_dir():
            raise PhotoError("it is a folder, not a photo")
        if path.stat().st_size == 0:
            raise PhotoError("the file is empty")
        with path.open("rb") as file:
            yield file
    except (FileNotFoundError, ValueError):
        raise PhotoError("there is no such file") from None
    except OSError as error:
        raise PhotoError(f"the file cannot be read ({error.strerror})") from None


def read_photo(path: Path) -> Pixels:
    """The photo upright and in 8-bit colour."""
    with opened(path) as file:
        return _decode(file)


def from_bytes(data: bytes) -> Pixels:
    return _decode(io.BytesIO(data))


def to_jpeg(pixels: Pixels, quality: int = 95) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _decode(file: BinaryIO) -> Pixels:
    try:
        image: Image.Image = Image.open(file, formats=FORMATS)
        if (megapixels := image.width * image.height / 1e6) > MAX_MEGAPIXELS:
            raise PhotoError(f"it has {megapixels:.0f} megapixels, over the limit of {MAX_MEGAPIXELS}")
        ImageOps.exif_transpose(image, in_place=True)
        return cv2.cvtColor(np.asarray(_to_rgb(image)), cv2.COLOR_RGB2BGR)
    except UnidentifiedImageError:
        raise PhotoError("it is not a photo in a known format (JPEG, PNG, HEIC, WebP, AVIF, TIFF)") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise PhotoError("the file is truncated or damaged") from None


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
