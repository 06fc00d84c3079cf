"""From cosine similarities to the nearest renders."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from viewpoint.angles import Floats


@dataclass(frozen=True)
class Match:
    """A render in the bank."""

    cad: str
    view: int  # its place among that CAD model's renders
    azimuth: float
    elevation: float
    similarity: float  # cosine


def best_rows(similarities: Floats, count: int) -> NDArray[np.intp]:
    """The indices of the `count` greatest similarities, greatest first."""
    if count == 1:
        return similarities.argmax(keepdims=True)
    rows = np.argpartition(-similarities, min(count, len(similarities)) - 1)[:count]
    return rows[np.lexsort((rows, -similarities[rows]))]
