"""From a photo file to a face that is fit to enrol, or a refusal that names the cause."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from core.faces.methods import Method
from core.faces.photos import PhotoError, opened, read_photo, to_jpeg
from core.faces.picture import Face, Floats, Picture, Still
from core.faces.quality import Flaw
from core.faces.shots import Shot, find_faces, is_face, take_shot

REFUSALS = {
    Flaw.SMALL: "the face is too small (under {px} px wide). Use a larger photo",
    Flaw.BLURRED: "the face is too blurred. Use a sharper photo",
    Flaw.TURNED: "the face is turned away. Use a photo from the front",
    Flaw.UNCLEAR: "no face is clearly visible; it may be covered. Use a clearer photo",
}


@dataclass(frozen=True)
class Portrait:
    digest: str
    jpeg: bytes
    vector: Floats


def digest_of(path: Path, choice: int | None = None) -> str:
    """Tells a photo that is already enrolled without decoding it."""
    with opened(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest() + (f":{choice}" if choice else "")


def read_portrait(path: Path, method: Method, choice: int | None = None) -> Portrait:
    return take_portrait(Still(read_photo(path)), digest_of(path, choice), method, choice)


def take_portrait(picture: Picture, digest: str, method: Method, choice: int | None = None) -> Portrait:
    """`choice` counts the faces from the left, starting at 1."""
    shot = take_shot(picture, _choose(find_faces(picture, method), picture, method, choice), method)
    if not isinstance(shot, Shot):
        raise PhotoError(REFUSALS[shot].format(px=method.settings.min_width_px))
    return portrait_of(shot, digest, method)


def portrait_of(shot: Shot, digest: str, method: Method) -> Portrait:
    return Portrait(digest, to_jpeg(shot.pixels), method.describe_photo(shot.pixels, shot.landmarks))


def _choose(faces: list[Face], picture: Picture, method: Method, choice: int | None) -> Face:
    if not faces:
        raise PhotoError("no face was found in it")
    if len(faces) > 1:  # specks in the background, and patterns that look like faces, are nobody's intent
        widest = max(faces, key=lambda face: face.width)
        least = min(method.settings.min_width_px, widest.width / 2)
        faces = [face for face in faces if face.width >= least and is_face(picture, face, method)] or [widest]
    if choice is None and len(faces) > 1:
        raise PhotoError(
            f"it shows {len(faces)} faces. Crop it, or choose with `watchlist add --face N`, counting from the left"
        )
    if choice is not None and len(faces) > 1:
        if choice > len(faces):
            raise PhotoError(f"it shows {len(faces)} faces, so there is no face {choice}")
        return faces[choice - 1]
    return faces[0]
