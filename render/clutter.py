"""What a CAD file holds besides the object. Each function marks some of (T, 3, 3) triangles."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from render.surface import areas, weld
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.framing import centre_and_diagonal
from viewpoint.geometry.objects import ObjectSpec

type Marks = NDArray[np.bool_]
MOST_PROPS = 12
# Strays lie over this many of the object's diagonals away, and have under these shares of the area or the triangles.
REACH, VEHICLE_REACH, STRAY_AREA, STRAY_DETAIL = 1.0, 0.3, 0.2, 0.06
# An aerial has under this share of the area, is over this share of the height, and is under this many diagonals round.
AERIAL_AREA, AERIAL_HEIGHT, AERIAL_GIRTH = 0.0015, 0.05, 0.02


def find_clutter(triangles: Floats, spec: ObjectSpec) -> dict[str, Marks]:
    """What is not the object's, by what the user is told of it."""
    pieces = _pieces(triangles)
    strays, props = _find_strays(triangles, pieces, spec), np.zeros(len(triangles), bool)
    props[~strays] = _find_props(triangles[~strays], pieces[~strays], spec)
    if props.any():  # a floor joins up all that stands on it
        rest = ~(strays | props)
        strays[rest] = _find_strays(triangles[rest], pieces[rest], spec)
    return {"a stray part far from the rest": strays, "its floor or backdrop": props}


def _find_strays(triangles: Floats, pieces: np.ndarray, spec: ObjectSpec) -> Marks:
    """The little that is out of reach of the rest. A vehicle has no loose parts, and far more detail than a box."""
    order = np.argsort(pieces)
    _, starts, counts = np.unique(pieces[order], return_index=True, return_counts=True)
    corners, weights = triangles[order].reshape(-1, 3), np.add.reduceat(areas(triangles)[order], starts)
    lows, highs = np.minimum.reduceat(corners, 3 * starts), np.maximum.reduceat(corners, 3 * starts)
    for seed in (weights.argmax(), counts.argmax()):
        apart = ~_gather(lows, highs, seed, VEHICLE_REACH if spec.on_road else REACH)
        small = weights[apart].sum() < STRAY_AREA * weights.sum()
        plain = spec.on_road and counts[apart].sum() < STRAY_DETAIL * counts.sum()
        if small or plain:
            return np.isin(pieces, pieces[order[starts[apart]]])
    return np.zeros(len(triangles), bool)


def _gather(lows: Floats, highs: Floats, seed: np.integer, reach: float) -> Marks:
    """From one box, take in those within `reach` diagonals of all that has been taken in."""
    group = np.arange(len(lows)) == seed
    while True:
        low, high = lows[group].min(axis=0), highs[group].max(axis=0)
        gaps = np.linalg.norm(np.maximum(lows - high, low - highs).clip(0), axis=1)
        if ((near := gaps <= reach * np.linalg.norm(high - low)) == group).all():
            return group
        group = near


def _find_props(triangles: Floats, pieces: np.ndarray, spec: ObjectSpec) -> Marks:
    """Floors, shadow quads, turntables, backdrops and light panels: large, simple pieces that stand clear.

    Off the road, a solid one may as well be a flange, a base or a housing, so only sheets count.
    """
    present = np.unique(pieces)
    largest = present[np.argsort(-np.bincount(pieces, areas(triangles))[present])[:MOST_PROPS]].tolist()
    suspects = {piece: triangles[pieces == piece] for piece in largest}
    bounds = {piece: _bounds(faces) for piece, faces in suspects.items()}
    small = triangles[~np.isin(pieces, largest)]
    fixed = [_bounds(small)] if len(small) else []
    # Suppose that the most detailed piece belongs to the object, and add whatever is no prop beside what is known.
    del suspects[core := max(suspects, key=lambda piece: len(suspects[piece]))]
    known = _bounds(np.array([bounds[core], *fixed]))
    solid = [] if spec.on_road else [piece for piece, faces in suspects.items() if not _is_sheet(faces)]
    while parts := [n for n, faces in suspects.items() if n in solid or not _is_prop(faces, known, len(triangles))]:
        # One at a time, smallest first: beside a wheel alone, a floor and a body look alike.
        piece = min(parts, key=lambda piece: np.linalg.norm(np.ptp(bounds[piece], axis=0)))
        del suspects[piece]
        known = _bounds(np.array([known, bounds[piece]]))
    return np.isin(pieces, list(suspects))


def find_aerial(triangles: Floats, spec: ObjectSpec) -> Marks:
    """A whip on top of an upright model. Nobody's box round a car includes it."""
    tops, weights = triangles[..., 2].max(axis=1), areas(triangles)
    order = np.argsort(-tops)
    roof = tops[order[np.searchsorted(weights[order].cumsum(), AERIAL_AREA * weights.sum())]]
    height, length = np.ptp(triangles[..., 2]), tops.max() - roof
    above = tops > roof + 0.01 * height
    thin = weights[above].sum() < AERIAL_GIRTH * centre_and_diagonal(triangles.reshape(-1, 3))[1] * length
    return above & (spec.on_road and thin and length > AERIAL_HEIGHT * height)


def _is_sheet(piece: Floats) -> bool:
    """Flat, or bent like a backdrop. The normals of a solid cancel out, and a slab with no underside is thin."""
    thickness, _, length = np.sqrt(np.abs(np.linalg.eigvalsh(np.cov(piece.reshape(-1, 3).T))))
    open_area = np.linalg.norm(np.cross(piece[:, 1] - piece[:, 0], piece[:, 2] - piece[:, 0]).sum(axis=0)) / 2
    return bool(thickness < 1e-5 * length or (thickness > 0.15 * length and open_area > 0.6 * areas(piece).sum()))


def _is_prop(piece: Floats, known: Floats, total: int) -> bool:
    (low, high), size, (piece_low, piece_high) = known, np.ptp(known, axis=0), _bounds(piece)
    extent, diagonal = piece_high - piece_low, np.linalg.norm(size)
    if 2 * len(piece) > total or _enters(piece, low + 0.06 * size, high - 0.06 * size):
        return False
    thin, broad = np.argmin(extent), np.argsort(extent)[1:]
    flatness = extent[thin] / extent.max()
    shared = np.minimum(piece_high, high) - np.maximum(piece_low, low)
    overlap = (shared / np.maximum(size, 1e-9 * diagonal))[broad].min()
    overhangs = (extent[broad] > 1.05 * size[broad]).all() and overlap > 0.9
    # Z up or Y up. A table has its slab on top.
    below = thin > 0 and piece_high[thin] < low[thin] + 0.1 * size[thin]
    floor = flatness < 0.003 and (overhangs or (below and thin == 2 and overlap > 0.7))
    turntable = flatness < 0.1 and overhangs and below
    surrounds = ((piece_low < low + 0.06 * size) & (piece_high > high)).all()
    backdrop = np.linalg.norm(extent) > (1.4 if surrounds else 2.5) * diagonal
    gap = np.linalg.norm(np.maximum(piece_low - high, low - piece_high).clip(0))
    panel = len(piece) <= 12 and gap > 0.3 * diagonal
    return bool(floor or turntable or backdrop or panel)


def _enters(piece: Floats, low: Floats, high: Floats) -> bool:
    """Whether a triangle may cross the box: their bounds overlap, and the box is not wholly to one side of it."""
    near = piece[((piece.min(axis=1) < high) & (piece.max(axis=1) > low)).all(axis=1)]
    normals = np.cross(near[:, 1] - near[:, 0], near[:, 2] - near[:, 0])
    offsets = ((near[:, 0] - (low + high) / 2) * normals).sum(axis=1)
    return bool((np.abs(offsets) < np.abs(normals) @ (high - low) / 2).any())


def _bounds(points: Floats) -> Floats:
    return np.array([points.min(axis=(0, 1)), points.max(axis=(0, 1))])


def _pieces(triangles: Floats) -> NDArray[np.integer]:
    """The number of the connected piece that each triangle is in."""
    first, inverse = weld(triangles.reshape(-1, 3))
    corners = inverse.reshape(-1, 3)
    edges = corners[:, :2].ravel(), corners[:, 1:].ravel()
    links = coo_matrix((np.ones(2 * len(corners), bool), edges), (len(first),) * 2)
    return connected_components(links, directed=False)[1][corners[:, 0]]
