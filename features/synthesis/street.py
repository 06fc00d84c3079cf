"""The others in a queue, a row of parking bays or the next lane, where the object's own camera would see them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from features.synthesis.catalogue import UNIT_CUBE, Catalogue, View
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.framing import project

TAKEN_SHARE, REVERSED_SHARE = 0.8, 0.2
NEAREST = 0.25  # to the camera, in diagonals of the object


class Street(NamedTuple):
    """Each from far to near, on the object's canvas."""

    behind: list[View]
    in_front: list[View]


def populate(view: View, catalogue: Catalogue, rng: np.random.Generator) -> Street:
    projection = view.projection / np.r_[view.extents, 1]
    eye, centre = -np.linalg.solve(projection[:, :3], projection[:, 3]), view.extents / 2
    size, street = view.pixels.shape[1::-1], Street([], [])
    for offset in sorted(_offsets(view.extents, rng), key=lambda offset: -np.linalg.norm(centre + offset - eye)):
        pixels, depths = project(projection, UNIT_CUBE * view.extents + offset)
        slot, ray = _bounds(pixels), eye - centre - offset
        if depths.min() < NEAREST * np.linalg.norm(view.extents) or not slot.grown(0.8).clipped(*size).area:
            continue
        azimuth, elevation = np.degrees([np.arctan2(ray[0], -ray[1]), np.arcsin(ray[2] / np.linalg.norm(ray))])
        other = catalogue.view_near(azimuth + 180 * (rng.random() < REVERSED_SHARE), elevation, rng, view.cad)
        cube = _bounds(project(other.projection, UNIT_CUBE)[0])
        scale = np.sqrt(slot.area / cube.area) * rng.uniform(0.92, 1.08)
        shift = np.array([slot.centre[0] - scale * cube.centre[0], slot.y2 - scale * cube.y2])
        nearer = np.linalg.norm(ray) < np.linalg.norm(eye - centre)
        (street.in_front if nearer else street.behind).append(other.moved(scale, shift, size))
    return street


def _offsets(extents: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """On the ground, from the object."""
    queue, bays = (0, rng.uniform(1.1, 1.5), 0), (rng.uniform(1.05, 1.5), rng.normal(0, 0.15), 0)
    step = np.array(queue if rng.random() < 0.55 else bays)
    places = [count * step for count in (-2, -1, 1, 2)]
    if step[0] == 0 and rng.random() < 0.5:
        places += [np.array([side * rng.uniform(1.3, 2.2), rng.uniform(-1.5, 1.5), 0]) for side in (-1, 1)]
    yield from ((place + rng.normal(0, (0.07, 0.03, 0))) * extents for place in places if rng.random() < TAKEN_SHARE)


def _bounds(pixels: Floats) -> Box:
    return Box(*pixels.min(axis=0), *pixels.max(axis=0))
