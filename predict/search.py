"""Cosine search of a bank: every row, or in a large one, the cells of rows that lie nearest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viewpoint.geometry.angles import Floats

Rows = NDArray[np.integer]

FEWEST_INDEXED_ROWS = 20_000
# A search compares the rows of at least so many cells.
PROBED_CELLS = 32
# Cells are divided along the leading dimensions, where a reduction puts most of the variance.
SPLIT_DIMENSIONS = 64
# BLAS shares out a larger product than this. For a smaller one its threads only spin on the encoder's cores.
LARGEST_UNSHARED = 4_000_000


@dataclass(frozen=True)
class Match:
    """A render in the bank."""

    cad: str
    view: int  # its place among that CAD model's renders
    azimuth: float
    elevation: float
    similarity: float  # cosine


class Scan(NamedTuple):
    """One query's similarities. The first `exact` are those of rows; each other one stands for `weight` rows."""

    similarities: Floats
    labels: np.ndarray
    exact: int
    weight: int = 1

    def nearest(self, count: int) -> Rows:
        return best_rows(self.similarities[: self.exact], count)


@dataclass(frozen=True)
class Index:
    """A bank divided into equal cells of like rows."""

    cells: Rows  # (C, S): row numbers, the most typical first, padded with -1
    centres: Floats  # (C, D): each cell's mean

    @classmethod
    def of(cls, bank: Floats) -> "Index":
        # Growing as the square root, the centres and the probed rows take about equally long to compare.
        size = round(len(bank) ** 0.5 / 8)
        groups = _divide(bank[:, :SPLIT_DIMENSIONS], np.arange(len(bank)), size)
        cells, centres = np.full((len(groups), size), -1, np.int32), np.empty((len(groups), bank.shape[1]), np.float32)
        for number, rows in enumerate(groups):
            centres[number] = bank[rows].mean(axis=0)
            cells[number, : len(rows)] = rows[np.argsort(-bank[rows] @ centres[number])]
        return cls(cells, centres)


class Search:
    def __init__(self, bank: Floats, labels: np.ndarray, index: Index | None = None) -> None:
        self._bank, self._labels, self._index = bank, labels, index
        self._cell_labels = None if index is None else labels.take(index.cells[:, 0])

    def exhaustive(self, queries: Floats) -> list[Scan]:
        """For (N, D) unit queries."""
        return [Scan(own, self._labels, len(own)) for own in products(queries, self._bank)]

    def __call__(self, queries: Floats, top: int = 1) -> list[Scan]:
        if self._index is None:
            return self.exhaustive(queries)
        return [self._probe(self._index, query[None], top) for query in queries]

    def _probe(self, index: Index, query: Floats, top: int) -> Scan:
        """The cells that are not opened count by their centres, so the distribution keeps its other modes."""
        assert self._cell_labels is not None
        [rough], size = products(query, index.centres), index.cells.shape[1]
        opened = best_rows(rough, PROBED_CELLS + 4 * top // size)
        rows = index.cells[opened].ravel()
        rows = rows[rows >= 0]
        [exact] = products(query, self._bank.take(rows, axis=0))
        rough[opened] = -2
        # Joined as bytes: NumPy takes longer over joining records than over the search.
        labels = np.concatenate([own.view(np.uint8) for own in (self._labels.take(rows), self._cell_labels)])
        return Scan(np.concatenate([exact, rough]), labels.view(self._labels.dtype), len(rows), size)


def products(queries: Floats, rows: Floats) -> Floats:
    """The (N, M) dot products of N queries and M rows."""
    if rows.size > LARGEST_UNSHARED:
        return queries @ rows.T
    return (rows[:, None] @ queries[:, None, :, None])[..., 0, 0]


def best_rows(similarities: Floats, count: int) -> Rows:
    """The indices of the `count` greatest similarities, greatest first."""
    if count == 1:
        return similarities.argmax(keepdims=True)
    rows = np.argpartition(-similarities, min(count, len(similarities)) - 1)[:count]
    return rows[np.lexsort((rows, -similarities[rows]))]


def _divide(points: Floats, rows: Rows, size: int) -> list[Rows]:
    """Halve the rows across the line between their two clusters, until each part fits a cell."""
    if len(rows) <= size:
        return [rows]
    sample = points[rows[:: len(rows) // 512 + 1]]
    sample = sample - sample.mean(axis=0)
    direction = sample[np.square(sample).sum(axis=1).argmax()]
    for _ in range(6):
        direction = np.sign(sample @ direction) @ sample
    half = -(-len(rows) // size) // 2 * size
    order = rows[np.argpartition(points[rows] @ direction, half)]
    return _divide(points, order[:half], size) + _divide(points, order[half:], size)
