"""What a CAD file holds besides the object. Each function marks some of (T, 3, 3) triangles."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from render.surface import areas, weld
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.framing import centre_and_diagonal

Marks = NDArray[np.bool_]
MOST_PROPS = 12
# An aerial has under this share of the area, is over this share of the height, and is under this many diagonals round.
AERIAL_AREA, AERIAL_HEIGHT, AERIAL_GIRTH = 0.0015, 0.05, 0.02


def find_studio(triangles: Floats) -> Marks:
    """Floors, shadow quads, turntables, backdrops and light panels: large, simple pieces that stand clear."""
    pieces, weights = _pieces(triangles), areas(triangles)
    largest = np.argsort(-np.bincount(pieces, weights))[:MOST_PROPS].tolist()
    suspects = {piece: triangles[pieces == piece] for piece in largest}
    bounds = {piece: _bounds(own) for piece, own in suspects.items()}
    small = triangles[~np.isin(pieces, largest)]
    fixed = [_bounds(small)] if len(small) else []
    # Suppose that the most detailed piece belongs to the object, and add whatever is no prop beside what is known.
    del suspects[core := max(suspects, key=lambda piece: len(suspects[piece]))]
    known = _bounds(np.array([bounds[core], *fixed]))
    while parts := [piece for piece, own in suspects.items() if not _is_prop(own, known, len(triangles))]:
        # One at a time, smallest first: beside a wheel alone, a floor and a body look alike.
        piece = min(parts, key=lambda piece: np.linalg.norm(np.ptp(bounds[piece], axis=0)))
        del suspects[piece]
        known = _bounds(np.array([known, bounds[piece]]))
    return np.isin(pieces, list(suspects))


def find_aerial(triangles: Floats) -> Marks:
    """A whip on top of an upright model. Nobody's box round a car includes it."""
    tops, weights = triangles[..., 2].max(axis=1), areas(triangles)
    order = np.argsort(-tops)
    roof = tops[order[np.searchsorted(weights[order].cumsum(), AERIAL_AREA * weights.sum())]]
    height, length = np.ptp(triangles[..., 2]), tops.max() - roof
    above = tops > roof + 0.01 * height
    thin = weights[above].sum() < AERIAL_GIRTH * centre_and_diagonal(triangles.reshape(-1, 3))[1] * length
    return above & (thin and length > AERIAL_HEIGHT * height)


def _is_prop(piece: Floats, known: Floats, total: int) -> bool:
    (low, high), size, (own_low, own_high) = known, np.ptp(known, axis=0), _bounds(piece)
    own_size, diagonal = own_high - own_low, np.linalg.norm(size)
    if 2 * len(piece) > total or _enters(piece, low + 0.06 * size, high - 0.06 * size):
        return False
    thin, broad = np.argmin(own_size), np.argsort(own_size)[1:]
    flatness = own_size[thin] / own_size.max()
    overlap = ((np.minimum(own_high, high) - np.maximum(own_low, low)) / np.maximum(size, 1e-9 * diagonal))[broad].min()
    overhangs = (own_size[broad] > 1.05 * size[broad]).all() and overlap > 0.9
    # Z up or Y up. A table has its slab on top.
    below = thin > 0 and own_high[thin] < low[thin] + 0.1 * size[thin]
    floor = (flatness < 0.003 and (overhangs or (below and thin == 2 and overlap > 0.7))) or (
        flatness < 0.1 and overhangs and below
    )
    backdrop = np.linalg.norm(own_size) > 2.5 * diagonal or (
        np.linalg.norm(own_size) > 1.4 * diagonal and ((own_low < low + 0.06 * size) & (own_high > high)).all()
    )
    panel = (
        len(piece) <= 12 and np.linalg.norm(np.maximum(np.maximum(own_low - high, low - own_high), 0)) > 0.3 * diagonal
    )
    return bool(floor or backdrop or panel)


def _enters(piece: Floats, low: Floats, high: Floats) -> bool:
    """Whether a triangle may cross the box: their bounds overlap, and the box is not wholly to one side of it."""
    near = piece[((piece.min(axis=1) < high) & (piece.max(axis=1) > low)).all(axis=1)]
    normals = np.cross(near[:, 1] - near[:, 0], near[:, 2] - near[:, 0])
    return bool(
        (np.abs(((near[:, 0] - (low + high) / 2) * normals).sum(axis=1)) < np.abs(normals) @ (high - low) / 2).any()
    )


def _bounds(points: Floats) -> Floats:
    return np.array([points.min(axis=(0, 1)), points.max(axis=(0, 1))])


def _pieces(triangles: Floats) -> NDArray[np.integer]:
    """The number of the connected piece that each triangle is in."""
    first, place = weld(triangles.reshape(-1, 3))
    corners = place.reshape(-1, 3)
    links = coo_matrix(
        (np.ones(2 * len(corners), bool), (corners[:, :2].ravel(), corners[:, 1:].ravel())), (len(first),) * 2
    )
    return connected_components(links, directed=False)[1][corners[:, 0]]
