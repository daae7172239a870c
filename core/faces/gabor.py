"""The `gabor` descriptor: Gabor wavelets, then one-dimensional local binary patterns and oriented gradients.

After Bychkov, Merkulova and Zhabska, CEUR Workshop Proceedings 3646 (2023). The paper leaves the constants
below open; docs/methods.md says how they were chosen.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from skimage.feature import hog

from core.faces.picture import Floats, Pixels, grey, resize

FACE = np.s_[16:112, 14:98]  # of the aligned picture: forehead to chin, cheek to cheek
SIZE = (56, 64)
FREQUENCIES = (np.pi / 2, np.pi / 4, np.pi / 8)
ORIENTATIONS = 8
KAPPA = 2.5
RADIUS = 16
STRIPS = 4
NEIGHBOURS = 4
PATTERN_WEIGHT = 0.3
CELL = 8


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

    def __call__(self, aligned: Pixels) -> Floats:
        merged = cv2.filter2D(resize(grey(aligned)[FACE], SIZE), cv2.CV_32F, self._kernel)
        projections = merged.reshape(len(merged), STRIPS, -1).sum(axis=2).T
        patterns = [np.bincount(codes, minlength=2**NEIGHBOURS) for codes in local_patterns(projections)]
        gradients = hog(merged, pixels_per_cell=(CELL, CELL), cells_per_block=(2, 2))
        return np.concatenate([PATTERN_WEIGHT * _standardised(np.sqrt(patterns)), _standardised(gradients)])


def _standardised(values: Floats) -> Floats:
    centred = values.ravel() - values.mean()
    return np.asarray(centred / max(float(np.linalg.norm(centred)), 1e-9))
