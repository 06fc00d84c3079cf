"""A rider, posed to reach a two-wheeler's saddle, grips and pedals."""

from collections.abc import Iterator, Sequence

import numpy as np

from render.cars.panel import Panel, pebble, tube
from render.surface import unit
from viewpoint.geometry.angles import Floats

THIGH, SHIN, UPPER_ARM, FOREARM, BACK = 0.45, 0.45, 0.3, 0.32, 0.52  # metres


def rider_panels(
    saddle: Floats, grip: Floats, pedals: Sequence[Floats], helmeted: bool, rng: np.random.Generator
) -> Iterator[Panel]:
    """`grip` is the left one. `pedals` are the left and the right."""
    hips, girth = saddle + (0, 0, 0.08), rng.uniform(0.9, 1.25)
    neck = _joint(hips, grip * (0, 1, 1), BACK, (UPPER_ARM + FOREARM) * rng.uniform(0.8, 0.95), (0, 0.4, 1))
    spine = np.linspace(hips - (0, 0, 0.04), neck + 0.04 * unit(neck - hips), 6)
    yield tube("jacket", spine, np.array([0.1, 0.125, 0.115, 0.125, 0.125, 0.06]) * girth, flattening=1.5)
    yield pebble("trousers", hips, np.array([0.18, 0.14, 0.11]) * girth, 0.9)
    yield from _head(neck + (0, -0.04, 0.16), helmeted, rng)
    if rng.random() < 0.3:
        yield tube("luggage", spine[2:5] + 0.15 * np.cross(unit(neck - hips), (1, 0, 0)), [0.1, 0.11, 0.08], 1.4)
    sleeve, stocking = (
        "skin" if rng.random() < bare else cloth for bare, cloth in ((0.3, "jacket"), (0.2, "trousers"))
    )
    for side, pedal in zip((1, -1), pedals, strict=True):
        shoulder, hand = neck + (0.19 * side * girth, 0, -0.04), grip * (side, 1, 1)
        elbow = _joint(shoulder, hand, UPPER_ARM, FOREARM, (0.6 * side, 0.5, -1))
        hip, ankle = hips + (0.1 * side, 0, 0), pedal + (0, 0.05, 0.08)
        knee = _joint(hip, ankle, THIGH, SHIN, (0.25 * side, -1, 0.5))
        yield from _limb("jacket", sleeve, (shoulder, elbow, hand), 0.055 * girth)
        yield from _limb("trousers", stocking, (hip, knee, ankle), 0.085 * girth)
        yield pebble("skin", hand, (0.04, 0.05, 0.035), 1)
        yield pebble("luggage", pedal + (0, -0.02, 0.04), (0.05, 0.135, 0.045), 0.8)


def _head(centre: Floats, helmeted: bool, rng: np.random.Generator) -> Iterator[Panel]:
    yield pebble("skin", centre, (0.078, 0.098, 0.115), 1)
    yield pebble("skin", centre + (0, 0.02, -0.11), (0.05, 0.05, 0.07), 1)
    if helmeted and rng.random() < 0.7:
        yield pebble("helmet", centre + (0, 0, 0.01), (0.125, 0.145, 0.135), 1)
        yield pebble("glass", centre + (0, -0.065, 0.015), (0.1, 0.095, 0.06), 1)
    elif helmeted or rng.random() < 0.35:
        yield pebble("helmet", centre + (0, 0.015, 0.07), (0.105, 0.135, 0.08), 1)
    else:
        yield pebble("hair", centre + (0, 0.025, 0.03), (0.088, 0.1, rng.uniform(0.1, 0.13)), 1)


def _limb(upper: str, lower: str, joints: tuple[Floats, Floats, Floats], radius: float) -> Iterator[Panel]:
    yield tube(upper, joints[:2], [radius, 0.75 * radius])
    yield tube(lower, joints[1:], [0.72 * radius, 0.52 * radius])
    for joint, share in zip(joints, (1, 0.76), strict=False):
        yield pebble(upper, joint, [share * radius] * 3, 1)


def _joint(start: Floats, end: Floats, first: float, second: float, bend: tuple[float, float, float]) -> Floats:
    """Where two bones of those lengths meet, on the side of `bend`. They stretch if they cannot reach."""
    axis, reach = unit(end - start), float(np.linalg.norm(end - start))
    along = (first**2 - second**2 + reach**2) / (2 * reach)
    return start + along * axis + unit(bend - np.dot(bend, axis) * axis) * max(first**2 - along**2, 0) ** 0.5
