"""The `gabor` descriptor: Gabor wavelets, then one-dimensional local binary patterns and oriented gradients.

After Bychkov, Merkulova and Zhabska, CEUR Workshop Proceedings 3646 (2023). The paper leaves the constants
below open; docs/methods.md says how they were chosen.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.faces.picture import Floats, Pixels, grey, resize

FACE = np.s_[8:108, 18:94]  # of the aligned picture: forehead to chin, with no background
SIZE = (72, 96)
FREQUENCIES = (np.pi / 2, np.pi / 4)
ORIENTATIONS = 8
KAPPA = 2.5
RADIUS = 16
STRIPS = 4
NEIGHBOURS = 4
PATTERN_WEIGHT = 0.2
CELL = 12
DIRECTIONS = 12


def wavelet(omega: float, theta: float, radius: int = RADIUS) -> Floats:
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    u = x * np.cos(theta) + y * np.sin(theta)
    v = -x * np.sin(theta) + y * np.cos(theta)
    envelope = omega / (np.sqrt(2 * np.pi) * KAPPA) * np.exp(-(omega**2) * (4 * u**2 + v**2) / (8 * KAPPA**2))
    return np.asarray(envelope * (np.exp(1j * omega * u) - np.exp(-(KAPPA**2) / 2)))


def local_patterns(signals: Floats) -> Floats:
    """The code of each value along the last axis: one bit for each neighbour that is at least as large."""
    windows = sliding_window_view(signals, NEIGHBOURS + 1, axis=-1)
    neighbours = np.delete(windows, NEIGHBOURS // 2, axis=-1)
    return np.asarray((neighbours >= windows[..., NEIGHBOURS // 2, None]) @ 2 ** np.arange(NEIGHBOURS))


class Gabor:
    def __init__(self) -> None:
        angles = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
        # Responses are merged by summing their real parts, which is one filter: the sum of the wavelets.
        bank = np.sum([wavelet(omega, theta).real for omega in FREQUENCIES for theta in angles], axis=0)
        self._kernel = (bank - bank.mean()).astype(np.float32)
        cell, block = (CELL, CELL), (2 * CELL, 2 * CELL)
        self._hog = cv2.HOGDescriptor(SIZE, block, cell, cell, DIRECTIONS, _signedGradient=True)

    def __call__(self, aligned: Pixels) -> Floats:
        merged = cv2.filter2D(resize(grey(aligned)[FACE], SIZE), cv2.CV_32F, self._kernel)
        # Squashing evens out the lighting's contrast, and keeps a glint from outweighing the face.
        merged = cv2.convertScaleAbs(np.tanh(merged / (2.5 * merged.std() + 1e-6)) + 1, alpha=127)
        views = merged, cv2.flip(merged, 1)  # faces are near symmetric; light and pose are not
        patterns = np.sum([_pattern_counts(view) for view in views], axis=0)
        gradients = np.sum([self._hog.compute(view) for view in views], axis=0)
        return np.concatenate([PATTERN_WEIGHT * _standardised(np.sqrt(patterns)), _standardised(gradients)])


def _pattern_counts(merged: Pixels) -> Floats:
    projections = merged.reshape(len(merged), STRIPS, -1).sum(axis=2).T
    return np.array([np.bincount(codes, minlength=2**NEIGHBOURS) for codes in local_patterns(projections)])


def _standardised(values: Floats) -> Floats:
    centred = values.ravel() - values.mean()
    return np.asarray(centred / max(float(np.linalg.norm(centred)), 1e-9))
