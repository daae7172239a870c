"""Exact search of the enrolled photos' descriptors."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from core.faces.picture import Floats


class Match(NamedTuple):
    entry_id: int
    score: float


class Index:
    """Holds descriptors of one model. An entry scores as its closest photo does."""

    def __init__(self) -> None:
        self._entry_ids = np.empty(0, np.int64)
        self._vectors = np.empty((0, 0), np.float32)
        self.photos = 0

    def add(self, entry_ids: Sequence[int], vectors: Floats) -> None:
        start, stop = self.photos, self.photos + len(entry_ids)
        if stop > len(self._entry_ids):  # with room to spare, or adding one by one would be quadratic
            self._entry_ids = np.resize(self._entry_ids, stop + stop // 8)
            self._vectors = np.resize(self._vectors, (len(self._entry_ids), vectors.shape[1]))
        self._entry_ids[start:stop], self._vectors[start:stop] = entry_ids, vectors
        self.photos = stop

    def remove(self, entry_ids: Collection[int]) -> None:
        """Fills the gaps from the end, so that only as many rows move as are removed."""
        removed = np.isin(self._entry_ids[: self.photos], list(entry_ids))
        self.photos -= int(removed.sum())
        gaps = np.flatnonzero(removed[: self.photos])
        fillers = self.photos + np.flatnonzero(~removed[self.photos :])
        self._entry_ids[gaps], self._vectors[gaps] = self._entry_ids[fillers], self._vectors[fillers]

    def search(self, vector: Floats, among: Collection[int] | None = None) -> Match | None:
        """The closest entry, of all or of those given. Nothing if there is none."""
        entry_ids, vectors = self._entry_ids[: self.photos], self._vectors[: self.photos]
        if among is not None:
            rows = np.isin(entry_ids, list(among))
            entry_ids, vectors = entry_ids[rows], vectors[rows]
        if not len(entry_ids):
            return None
        scores = vectors @ vector
        best = int(scores.argmax())
        return Match(int(entry_ids[best]), float(scores[best]))
