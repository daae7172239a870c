"""A picture of every step that `gabor` takes on one photo."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from core.faces import gabor
from core.faces.alignment import align
from core.faces.gabor import Gabor, Recipe
from core.faces.methods import load_method
from core.faces.photos import PhotoError
from core.faces.picture import Floats, Pixels
from core.faces.symmetry import unaligned
from core.settings import Faces
from lab.paper.describing import Chain, locate

PANEL, GAP, CAPTION, COLUMNS = 384, 24, 34, 4
INK, PAPER = (178, 114, 0), (255, 255, 255)
WAVELET_RADIUS = 12


def draw_steps(photo: Pixels, chain: Chain) -> Image.Image:
    method, describer = load_method(Faces(method="gabor")), Gabor(chain.recipe)
    if (located := locate(photo, method)) is None:
        raise PhotoError("the Haar cascade finds no face in it")
    landmarks = located.landmarks(method, chain)
    aligned = align(located.pixels, landmarks)
    face = describer.cut(aligned)
    merged, descriptor = describer.merge(face), describer(aligned)
    panels = {
        "1. The face that the cascade found": _outlined(located.pixels, landmarks, chain.recipe),
        "1. Cut out, in grey": face,
        "2. The Gabor wavelets (real parts)": _wavelets(chain.recipe),
        "2. Their responses, merged": merged,
        "3. Row projections, for each strip": _traces(describer.projections(merged), upright=True),
        "3. Counts of their 1DLBP codes": _bars(describer.pattern_counts(merged)),
        "4. Oriented gradients (HOG)": _gradients(aligned, merged, chain.recipe),
        f"5. Both joined: {len(descriptor):,} numbers": _traces(np.array(np.split(descriptor, 4)), upright=False),
    }
    return _sheet(panels)


def _outlined(pixels: Pixels, landmarks: Floats, recipe: Recipe) -> Pixels:
    left, top, width, height = recipe.face
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (width, height) + (left, top)
    canvas = cv2.resize(pixels, (PANEL, PANEL), interpolation=cv2.INTER_CUBIC)
    _line(canvas, unaligned(corners, landmarks)[[0, 1, 2, 3, 0]] * PANEL / len(pixels), (0, 200, 255), 2)
    return canvas


def _wavelets(recipe: Recipe) -> Pixels:
    middle = slice(gabor.RADIUS - WAVELET_RADIUS, gabor.RADIUS + WAVELET_RADIUS + 1)
    kernels = (each[middle, middle] / np.abs(each).max() for each in gabor.bank(recipe.frequencies))
    tiles = [np.pad(128 + 127 * kernel, 1, constant_values=255) for kernel in kernels]
    return np.block([tiles[at : at + 4] for at in range(0, len(tiles), 4)]).astype(np.uint8)


def _traces(signals: Floats, upright: bool) -> Pixels:
    canvas, band = _blank(), PANEL / len(signals)
    along = np.linspace(0, PANEL - 1, signals.shape[1])
    for number, signal in enumerate((signals - signals.min()) / (np.ptp(signals) or 1)):
        across = band * (number + 0.05 + 0.9 * (signal if upright else 1 - signal))
        _line(canvas, np.column_stack([across, along] if upright else [along, across]), INK, 1)
    return canvas


def _bars(counts: Floats) -> Pixels:
    canvas, (band, step) = _blank(), (PANEL // side for side in counts.shape)
    for (strip, code), count in np.ndenumerate(counts):
        foot, height = (strip + 1) * band - 1, round(0.85 * band * count / counts.max())
        cv2.rectangle(canvas, (code * step + 2, foot - height), ((code + 1) * step - 2, foot), INK, cv2.FILLED)
    return canvas


def _gradients(aligned: Pixels, merged: Pixels, recipe: Recipe) -> Pixels:
    """In each cell, a stroke along each direction's edges, as long as that direction is strong."""
    across, down = (side // recipe.cell for side in recipe.size)
    values = Gabor(replace(recipe, mirrored=False, patterns=False))(aligned)
    blocks = (values - values.min()).reshape(across - 1, down - 1, 2, 2, recipe.directions)  # OpenCV goes by columns
    cells = np.zeros((across, down, recipe.directions))
    for x, y in np.ndindex(2, 2):
        cells[x : x + across - 1, y : y + down - 1] += blocks[:, :, x, y]
    side = PANEL // down
    canvas = cv2.cvtColor(cv2.resize(170 + merged // 3, (across * side, down * side)), cv2.COLOR_GRAY2BGR)
    for (x, y, direction), strength in np.ndenumerate(cells / (cells.max(axis=2, keepdims=True) + 1e-9)):
        angle = (direction + 0.5) / recipe.directions * np.pi * (2 if recipe.signed else 1)
        centre, reach = np.array([x + 0.5, y + 0.5]), 0.46 * strength * np.array([-np.sin(angle), np.cos(angle)])
        _line(canvas, side * np.array([centre if recipe.signed else centre - reach, centre + reach]), INK, 1)
    return np.asarray(canvas)


def _blank() -> Pixels:
    return np.full((PANEL, PANEL, 3), PAPER, np.uint8)


def _line(canvas: Pixels, points: Floats, colour: tuple[int, int, int], width: int) -> None:
    cv2.polylines(canvas, [np.round(points * 16).astype(np.int32)], False, colour, width, cv2.LINE_AA, shift=4)


def _sheet(panels: dict[str, Pixels]) -> Image.Image:
    width, height = PANEL + GAP, PANEL + GAP + CAPTION
    sheet = Image.new("RGB", (COLUMNS * width + GAP, len(panels) // COLUMNS * height + GAP), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    for number, (caption, pixels) in enumerate(panels.items()):
        left, top = GAP + number % COLUMNS * width, GAP + number // COLUMNS * height
        panel = Image.fromarray(pixels[..., ::-1] if pixels.ndim == 3 else pixels)
        pen.text((left, top), caption, "black", font)
        sheet.paste(ImageOps.contain(panel, (PANEL, PANEL), Image.Resampling.NEAREST), (left, top + CAPTION))
    return sheet
