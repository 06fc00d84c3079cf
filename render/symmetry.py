"""Geometry's proposals for how a model stands: most objects are their own mirror image from left to right."""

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


def propose_orientations(triangles: Floats) -> list[Orientation]:
    """For (T, 3, 3) positions. The file's own axes are among them unless the model stands askew."""
    rng, weights = np.random.default_rng(0), areas(triangles).astype(float) + 1e-30
    centre, diagonal = centre_and_diagonal(triangles.reshape(-1, 3))
    triangles, weights = (triangles - centre) / diagonal, weights / weights.sum()
    chosen = triangles[rng.choice(len(triangles), SAMPLES + QUERIES, p=weights)]
    points = np.einsum("nc,ncd->nd", rng.dirichlet((1, 1, 1), len(chosen)), chosen)
    tree, queries = KDTree(points[QUERIES:]), points[:QUERIES]
    floor = tree.query(queries)[0].mean()

    def asymmetry(side: Floats) -> float:
        along = points @ side
        mirrored = queries - np.outer(2 * queries @ side - along.min() - along.max(), side)
        return max(tree.query(mirrored)[0].mean() - floor, 0) + NEGLIGIBLE

    upright = [Orientation(up, front) for up in AXES for front in AXES if up[-1] != front[-1]]
    errors = [asymmetry(axis) for axis in np.eye(3)]
    side = min(_principal_axes(triangles, weights), key=asymmetry)
    if asymmetry(side) < 0.5 * min(errors) and (askew := _turned_to(side, upright)):
        return askew
    plausible = [own for own in upright if np.abs(own.matrix[0]) @ errors <= 2 * min(errors)]
    return list(dict.fromkeys([Orientation(), *plausible]))


def _principal_axes(triangles: Floats, weights: Floats) -> Floats:
    """Of the surface, exactly, so that one of them is square to a mirror plane."""
    sums = triangles.sum(axis=1)
    mean = weights @ sums / 3
    moments = (np.einsum("t,tci,tcj->ij", weights, triangles, triangles) + sums.T * weights @ sums) / 12
    return np.linalg.eigh(moments - np.outer(mean, mean))[1].T


def _turned_to(side: Floats, upright: list[Orientation]) -> list[Orientation]:
    """Those that a turn of less than 45 degrees about their up axis would give this left-to-right axis."""
    found = []
    for own in upright:
        x, y, z = own.matrix @ side * np.sign(own.matrix[0] @ side)
        if abs(z) < 0.05 and LEAST_TURN <= abs(turn := -np.degrees(np.arctan2(y, x))) <= 45.01 and x:
            found.append(Orientation(own.up, own.front, round(float(turn), 1)))
    return found
