"""Mirror symmetry, and what it suggests of how a model stands."""

import numpy as np
from scipy.spatial import KDTree

from render.orientation import AXES, Orientation
from render.surface import areas
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.framing import centre_and_diagonal

SAMPLES, QUERIES = 20_000, 2000
# In diagonals: a mirror plane that is off by less than this is as good as any.
NEGLIGIBLE = 0.0015
LEAST_TURN = 2.0
# The share of a symmetric surface that may have no mirror image.
MOST_UNMATCHED = 0.005


class _Samples:
    """Points spread evenly over (T, 3, 3) triangles, in diagonals from their centre."""

    def __init__(self, triangles: Floats) -> None:
        weights = areas(triangles).astype(float) + 1e-30
        centre, diagonal = centre_and_diagonal(triangles.reshape(-1, 3))
        self.triangles, self.weights = (triangles - centre) / diagonal, weights / weights.sum()
        self._points, _ = spread_points(self.triangles, self.weights, SAMPLES + QUERIES)
        self._tree = KDTree(self._points[QUERIES:])
        self.spacings = self._tree.query(self._points[:QUERIES])[0]

    def mirror_distances(self, side: Floats) -> Floats:
        """How far some points lie from the surface, once they are mirrored along a direction."""
        along, queries = self._points @ side, self._points[:QUERIES]
        return self._tree.query(queries - np.outer(2 * queries @ side - along.min() - along.max(), side))[0]


def is_mirror_symmetric(triangles: Floats) -> bool:
    """From left to right, for upright (T, 3, 3) positions."""
    samples = _Samples(triangles)
    return bool(np.mean(samples.mirror_distances(AXES["X"]) > samples.spacings.max()) <= MOST_UNMATCHED)


def propose_orientations(triangles: Floats) -> list[Orientation]:
    """For (T, 3, 3) positions. The file's own axes are among them unless the model stands askew."""
    samples = _Samples(triangles)

    def asymmetry(side: Floats) -> float:
        return max(samples.mirror_distances(side).mean() - samples.spacings.mean(), 0) + NEGLIGIBLE

    upright = [Orientation(up, front) for up in AXES for front in AXES if up[-1] != front[-1]]
    errors = [asymmetry(axis) for axis in np.eye(3)]
    side = min(principal_axes(samples.triangles, samples.weights)[1], key=asymmetry)
    if asymmetry(side) < 0.5 * min(errors) and (askew := _turned_to(side, upright)):
        return askew
    plausible = [orientation for orientation in upright if np.abs(orientation.matrix[0]) @ errors <= 2 * min(errors)]
    return list(dict.fromkeys([Orientation(), *plausible]))


def spread_points(triangles: Floats, weights: Floats, count: int) -> tuple[Floats, np.ndarray]:
    """Seeded random points, and their triangles. `weights` are each triangle's share of the area."""
    rng = np.random.default_rng(0)
    chosen = rng.choice(len(triangles), count, p=weights)
    return np.einsum("nc,ncd->nd", rng.dirichlet((1, 1, 1), count), triangles[chosen]), chosen


def principal_axes(triangles: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The surface's variance along each, least first, and the axes. Being exact, one is square to a mirror plane."""
    sums = triangles.sum(axis=1)
    mean = weights @ sums / 3
    moments = (np.einsum("t,tci,tcj->ij", weights, triangles, triangles) + sums.T * weights @ sums) / 12
    variances, axes = np.linalg.eigh(moments - np.outer(mean, mean))
    return variances, axes.T


def _turned_to(side: Floats, upright: list[Orientation]) -> list[Orientation]:
    """Those that a turn of less than 45 degrees about their up axis would give this left-to-right axis."""
    found = []
    for orientation in upright:
        x, y, z = orientation.matrix @ side * np.sign(orientation.matrix[0] @ side)
        if abs(z) < 0.05 and LEAST_TURN <= abs(turn := -np.degrees(np.arctan2(y, x))) <= 45.01 and x:
            found.append(Orientation(orientation.up, orientation.front, round(float(turn), 1)))
    return found
