"""The turns that leave an exact object's shape and colours as they were."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from render.surface import areas, unit
from render.symmetry import principal_axes, spread_points
from viewpoint.geometry.angles import Floats, rotation_angle
from viewpoint.geometry.objects import Mesh
from viewpoint.geometry.symmetries import Symmetries

SAMPLES, QUERIES, GLANCE = 80_000, 6000, 200
# A point has a match within this many radii of the object, and levels of colour. This share of points may have none.
FARTHEST, MOST_COLOUR_DIFFERENCE, MOST_UNMATCHED = 0.012, 40, 0.002
MOST_FOLDS = 120
ODD_ANGLES = (0.05, 0.37, 1.0, 1.9, 2.9)  # radians that are no simple share of a circle
STARTS, ICP_STEPS, ALIKE_VARIANCES = 100, 8, 0.93
SAME_DEGREES = 1.4  # under half of the finest step


class _Samples:
    """Points spread evenly over the surface, in radii from its centroid, which every symmetry leaves where it is."""

    def __init__(self, mesh: Mesh) -> None:
        assert mesh.colours is not None
        triangles = mesh.vertices[mesh.faces].astype(float)
        weights = areas(triangles) / areas(triangles).sum()
        self.centroid = weights @ triangles.mean(axis=1)
        triangles = (triangles - self.centroid) / np.linalg.norm(mesh.vertices - self.centroid, axis=1).max()
        self.variances, self.axes = principal_axes(triangles, weights)
        self._points, faces = spread_points(triangles, weights, QUERIES + SAMPLES)
        a, b, c = triangles[faces].swapaxes(0, 1)
        self._normals, self._colours = unit(np.cross(b - a, c - a)), mesh.colours[faces].astype(int)
        self._tree = KDTree(self._points[QUERIES:], balanced_tree=False)
        self._coarse_tree = KDTree(self._points[:QUERIES])
        self._spacing = self._tree.query(self._points[:QUERIES])[0].max()

    def is_symmetry(self, rotation: Floats) -> bool:
        return self._unmatched(rotation, GLANCE) <= 10 * MOST_UNMATCHED and self._unmatched(rotation) <= MOST_UNMATCHED

    def aligned(self, rotation: Floats) -> Floats:
        """A rotation near it that lays the surface on itself, if there is one, by point-to-plane ICP."""
        for _ in range(ICP_STEPS):
            points = self._points[:GLANCE] @ rotation.T
            nearest = self._coarse_tree.query(points, eps=0.5)[1]
            normals = self._normals[nearest]
            # Beside an edge the nearest sample may lie round the corner.
            normals = normals * ((self._normals[:GLANCE] @ rotation.T * normals).sum(axis=1, keepdims=True) ** 2 > 0.5)
            gaps = ((self._points[nearest] - points) * normals).sum(axis=1)
            step = np.linalg.lstsq(np.cross(points, normals), gaps, rcond=0.03)[0]
            rotation = Rotation.from_rotvec(step).as_matrix() @ rotation
        return rotation

    def _unmatched(self, rotation: Floats, count: int = QUERIES) -> float:
        points = self._points[:count] @ rotation.T
        distances, near = self._tree.query(points, 8, distance_upper_bound=self._spacing + FARTHEST)
        near = near % SAMPLES + QUERIES
        heights = np.abs(((self._points[near] - points[:, None]) * self._normals[near]).sum(axis=2))
        alike = np.abs(self._colours[near] - self._colours[:count, None]).max(axis=2) <= MOST_COLOUR_DIFFERENCE
        return 1 - (np.isfinite(distances) & (heights <= FARTHEST) & alike).any(axis=1).mean()


def find_symmetries(mesh: Mesh) -> Symmetries:
    samples = _Samples(mesh)

    def all_hold(axis: Floats, angles: Floats) -> bool:
        return all(map(samples.is_symmetry, Rotation.from_rotvec(np.outer(angles, axis)).as_matrix()))

    def as_transform(rotation: Floats) -> Floats:
        return np.r_[np.c_[rotation, samples.centroid - rotation @ samples.centroid].ravel(), 0, 0, 0, 1]

    if round_axes := [axis for axis in samples.axes if all_hold(axis, np.array(ODD_ANGLES))]:
        flip = Rotation.from_rotvec(np.pi * min(samples.axes, key=lambda axis: abs(axis @ round_axes[0]))).as_matrix()
        flips = [as_transform(flip)] if len(round_axes) == 1 and samples.is_symmetry(flip) else []
        return Symmetries(tuple(map(tuple, flips)), tuple((*axis, *samples.centroid) for axis in round_axes[:2]))
    group: Floats = np.eye(3)[None]
    for axis in samples.axes:
        counts = (n for n in range(MOST_FOLDS, 1, -1) if all_hold(axis, np.arange(n // 2, 0, -1) * 2 * np.pi / n))
        group = _with(group, Rotation.from_rotvec(2 * np.pi / next(counts, 1) * axis).as_matrix())
    # Where two variances are equal, as in a nut or a cube, the other axes may lie anywhere.
    alike = (samples.variances[:2] > ALIKE_VARIANCES * samples.variances[1:]).any()
    for rotation in map(samples.aligned, Rotation.random(STARTS, random_state=0).as_matrix()) if alike else ():
        if rotation_angle(group, rotation).min() > 10 * SAME_DEGREES and samples.is_symmetry(rotation):
            group = _with(group, samples.aligned(rotation))
    return Symmetries(tuple(tuple(as_transform(rotation)) for rotation in group[1:]))


def _with(group: Floats, rotation: Floats) -> Floats:
    """The group that they generate. If that has no end, as for a shape that is only nearly symmetric, the old one."""
    members, generators = list(group), [rotation, *group[1:]]
    for member in members:
        for product in member @ np.array(generators):
            if rotation_angle(members, product).min() > SAME_DEGREES:
                members.append(product)
        if len(members) > 2 * MOST_FOLDS:
            return group
    return np.array(members)
