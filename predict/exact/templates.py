"""Templates: renders of an exact object at known rotations, cut into patches that each know their point on it."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from predict.encoder import EMBEDDING, Features
from predict.estimate.search import to_bank_space
from viewpoint.geometry.angles import Floats

PATCH = 14  # pixels
# A search of all the templates looks at one patch in so many, and at as many at once as stay in the CPU's cache.
SKIMMED, CACHED_COLUMNS = 3, 1024


@dataclass(frozen=True)
class Templates:
    """Of one object. Points are in radii from its centre."""

    rotations: Floats  # (T, 3, 3), from the object to the camera
    radii: Floats  # (T,): the object's, in pixels
    starts: np.ndarray  # (T + 1,): each one's first patch, then the count of patches
    points: Floats  # (P, 3)
    descriptors: Floats  # (P, D), unit
    reduction: Floats  # (D, C), from the encoder's channels
    mean: Floats  # (C,), of those channels on photos of the object

    def describe(self, patches: Floats) -> Floats:
        """A photo's (N, C) patches as descriptors."""
        return to_bank_space((patches - self.mean) @ self.reduction.T, None)

    def rows(self, template: int) -> slice:
        return slice(*self.starts[template : template + 2])

    def stride(self, radius: float) -> float:
        """Pixels between patches in a crop where the object has that radius: the crop's own or, if more, ours."""
        return PATCH * max(radius / float(self.radii.mean()), 1)

    def skim(self, descriptors: Floats) -> tuple[Floats, Floats]:
        """How like each template a photo's descriptors are, and each descriptor's best similarity to any."""
        sample, starts = self._sample
        by_column, by_row = [], []
        for first in range(0, len(sample), CACHED_COLUMNS):
            similarities = descriptors @ sample[first : first + CACHED_COLUMNS].T
            by_column.append(similarities.max(axis=0))
            by_row.append(similarities.max(axis=1))
        return np.add.reduceat(np.concatenate(by_column), starts[:-1]) / np.diff(starts), np.max(by_row, axis=0)

    def nearest(self, rotation: Floats, count: int) -> np.ndarray:
        return np.argsort(self.rotations.reshape(-1, 9) @ -rotation.ravel())[:count]

    @cached_property
    def _sample(self) -> tuple[Floats, np.ndarray]:
        rows = [np.arange(start, end, SKIMMED) for start, end in pairwise(self.starts)]
        return self.descriptors[np.concatenate(rows)], np.cumsum([0, *map(len, rows)])


def patch_centres(side: int) -> Floats:
    """(N, 2), row by row, in a square crop."""
    return (np.indices((side // PATCH,) * 2, np.float32)[::-1].reshape(2, -1).T + 0.5) * PATCH


def patches_of(features: Features, side: int) -> Floats:
    """(N, C), in that order, and scaled to values of about 1."""
    return features[EMBEDDING].reshape((side // PATCH) ** 2, -1) * math.sqrt(len(features[EMBEDDING]))
