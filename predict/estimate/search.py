"""Exact cosine search of a bank."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from viewpoint.geometry.angles import Floats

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


def to_bank_space(embeddings: Floats, reduction: Floats | None) -> Floats:
    """(N, F) embeddings as unit rows, reduced first if there is a (D, F) reduction."""
    rows: Floats = embeddings.astype(np.float32, copy=False)
    if reduction is not None:
        rows = products(rows, reduction)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-12))


def products(queries: Floats, rows: Floats) -> Floats:
    """The (N, M) dot products of N queries and M rows."""
    if rows.size > LARGEST_UNSHARED:
        return np.asarray(queries @ rows.T)
    return (rows[:, None] @ queries[:, None, :, None])[..., 0, 0]


def best_rows(similarities: Floats, count: int) -> NDArray[np.integer]:
    """The indices of the `count` greatest similarities, greatest first."""
    if count == 1:
        return similarities.argmax(keepdims=True)
    rows = np.argpartition(-similarities, min(count, len(similarities)) - 1)[:count]
    return rows[np.lexsort((rows, -similarities[rows]))]
