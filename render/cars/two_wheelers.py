"""Bicycles, motorbikes and scooters, most of them with a rider. Lengths are in metres."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from render.cars.panel import Panel, lathe, pebble, tube
from render.cars.rider import rider_panels
from viewpoint.geometry.angles import Floats

RIDDEN_SHARE = 0.6
SIDES = np.array([(1, 1, 1), (-1, 1, 1)])


@dataclass(frozen=True)
class Layout:
    radius: float  # of the wheels
    front: Floats  # the hubs
    rear: Floats
    head: Floats  # the top of the steering tube
    grip: Floats  # the left one
    saddle: Floats

    @classmethod
    def sample(cls, radius: float, wheelbase: float, saddle: Floats, head: float, rng: np.random.Generator) -> "Layout":
        front, rear = _at(-wheelbase / 2, radius), _at(wheelbase / 2, radius)
        top = _at(front[1] + (head - radius) * rng.uniform(0.32, 0.45), head)
        rise = rng.uniform(0, 0.22)
        return cls(radius, front, rear, top, top + (rng.uniform(0.25, 0.34), 0.9 * rise - 0.04, 0.04 + rise), saddle)


def two_wheeler_panels(style: str, rng: np.random.Generator) -> list[Panel]:
    return list(TWO_WHEELERS[style](rng.random() < RIDDEN_SHARE, rng))


def _bicycle(ridden: bool, rng: np.random.Generator) -> Iterator[Panel]:
    saddle = _at(rng.uniform(0.25, 0.33), rng.uniform(0.88, 1))
    at = Layout.sample(rng.uniform(0.32, 0.36), rng.uniform(1, 1.16), saddle, rng.uniform(0.86, 0.94), rng)
    bracket, gauge = _at(at.rear[1] - 0.43, 0.29), rng.uniform(0.016, 0.028)
    cluster, crown = bracket + 0.75 * (saddle - bracket), at.head + 0.25 * (at.front - at.head)
    yield from _wheels(at, rng.uniform(0.016, 0.032), 16, rng)
    top_tube = (at.head, cluster if rng.random() < 0.65 else bracket + 0.3 * (saddle - bracket))
    yield from (tube("paint", ends, gauge) for ends in ((bracket, cluster), (bracket, crown), top_tube))
    yield from _steering(at, "paint", 0.05, 0.014)
    for start in (bracket, cluster):
        yield from (tube("paint", (start, at.rear + side * (0.06, 0, 0)), 0.011) for side in SIDES)
    yield tube("alloy", (cluster, saddle), 0.014)
    yield tube("plastic", saddle + np.outer([-0.14, 0, 0.1], (0, 1, 0)), [0.015, 0.028, 0.04], 2.2)
    yield lathe("alloy", bracket, [(0.04, 0), (0.04, 0.1), (-0.04, 0.1), (-0.04, 0)])
    turn = rng.uniform(0, 2 * np.pi)
    pedals = [bracket + side * np.array([0.13, 0.17 * np.cos(turn), 0.17 * np.sin(turn)]) for side in (1, -1)]
    for pedal in pedals:
        yield tube("alloy", (bracket, pedal * (0.5, 1, 1)), 0.012)
        yield pebble("plastic", pedal, (0.05, 0.04, 0.012))
    if rng.random() < 0.55:  # a town bicycle
        yield from _mudguards(at, rng.choice(["plastic", "chrome", "paint"]), 0.03)
        yield pebble("plastic", at.rear + (0, 0.03, at.radius + 0.07), (0.07, 0.2, 0.012), 0.3)
        yield from _lamps(crown + (0, -0.07, 0), at.rear + (0, 0.25, at.radius + 0.03), 0.035)
        if rng.random() < 0.35:
            yield pebble("luggage", at.rear + (0, 0.06, 0.2), (0.2, 0.17, 0.17), 0.4)
        if rng.random() < 0.3:
            yield pebble("luggage", at.head + (0, -0.23, -0.02), (0.18, 0.14, 0.12), 0.3)
    if ridden:
        yield from rider_panels(saddle, at.grip, pedals, False, rng)


def _motorbike(ridden: bool, rng: np.random.Generator) -> Iterator[Panel]:
    saddle = _at(rng.uniform(0.2, 0.3), rng.uniform(0.7, 0.86))
    at = Layout.sample(rng.uniform(0.3, 0.34), rng.uniform(1.33, 1.6), saddle, rng.uniform(0.9, 1), rng)
    tail = _at(at.rear[1] + rng.uniform(0.1, 0.3), saddle[2] + rng.uniform(-0.06, 0.12))
    yield from _wheels(at, rng.uniform(0.05, 0.075), int(rng.choice([3, 5, 6, 16])), rng)
    yield from _steering(at, rng.choice(["chrome", "plastic"]), 0.1, 0.025)
    yield from _mudguards(at, rng.choice(["paint", "paint", "plastic", "chrome"]), 0.07)
    tank = np.linspace(at.head + (0, 0.06, -0.1), saddle + (0, -0.14, -0.02), 4) + np.outer([0, 1, 1, 0], (0, 0, 0.03))
    yield tube("paint", tank, np.array([0.07, 0.13, 0.125, 0.07]) * rng.uniform(0.85, 1.2), 1.3)
    yield tube("plastic", (saddle + (0, -0.18, -0.04), saddle - (0, 0, 0.05), tail), [0.04, 0.06, 0.04], 2.4)
    yield tube("paint", (saddle - (0, 0.1, 0.2), saddle + (0, 0.1, -0.14), tail - (0, 0, 0.04)), [0.09, 0.1, 0.05], 1.4)
    yield pebble(rng.choice(["alloy", "plastic"]), _at(0, 0.34), (0.17, 0.28, 0.15))
    for height in np.linspace(0.5, 0.66, 5):  # the cylinders' fins
        yield pebble(rng.choice(["alloy", "plastic"]), _at(0.2 - 0.6 * height, height), (0.15, 0.13, 0.016), 0.4)
    silencer, pipe = at.rear + (0.19, 0.15, rng.uniform(0, 0.25)), rng.choice(["chrome", "chrome", "plastic"])
    for side in SIDES:
        yield tube("plastic", (at.head, side * (0.1, -0.3, 0.25), side * (0.13, 0.25, 0.3), at.rear), 0.025)
        yield tube("chrome", (side * (at.rear + (0.13, -0.05, 0)), side * (saddle + (0.13, 0.2, -0.1))), 0.025)
        exhaust = [(0.1, -0.27, 0.55), (0.13, -0.33, 0.25), (0.17, 0.2, 0.22), (0.19, 0.3, 0.26), silencer]
        yield tube(pipe, side * exhaust, [0.022, 0.022, 0.025, 0.055, 0.055])
    nose = at.head + (0, -0.17, -0.1)
    if rng.random() < 0.5:  # a fairing
        shell = [nose + (0, -0.2, -0.06), nose + (0, 0, -0.03), _at(-0.3, 0.64), _at(-0.15, 0.4), _at(0.1, 0.27)]
        yield tube("paint", shell, [0.04, 0.14, 0.18, 0.19, 0.1], 1.35)
        yield tube("glass", (nose, nose + (0, 0.13, rng.uniform(0.22, 0.45))), [0.06, 0.035], 3)
        nose = nose + (0, -0.12, -0.02)
    yield from _road_fittings(at, nose, tail, rng)
    if ridden:
        yield from rider_panels(saddle, at.grip, SIDES * (0.25, rng.uniform(-0.15, 0.25), 0.32), True, rng)


def _scooter(ridden: bool, rng: np.random.Generator) -> Iterator[Panel]:
    saddle, bulk = _at(rng.uniform(0.22, 0.3), rng.uniform(0.73, 0.8)), rng.uniform(0.85, 1.2)
    at = Layout.sample(rng.uniform(0.21, 0.28), rng.uniform(1.2, 1.42), saddle, rng.uniform(0.93, 1), rng)
    tail, foot = _at(at.rear[1] + 0.25, saddle[2] - rng.uniform(0.05, 0.2)), _at(at.front[1] + at.radius + 0.12, 0.26)
    yield from _wheels(at, 0.055, int(rng.choice([3, 5, 10])), rng)
    yield from _steering(at, "plastic", 0.08, 0.022)
    yield from _mudguards(at, "paint", 0.09)
    shield = np.linspace(foot, at.head + (0, -0.02, -0.1), 4) - np.outer([0, 0.04, 0.1, 0], (0, 1, 0))
    yield tube("paint", shield, np.array([0.06, 0.08, 0.09, 0.05]) * bulk, 2.6)
    yield tube("paint", (at.front + (0, -0.02, at.radius + 0.12), shield[2], shield[3]), [0.05, 0.13 * bulk, 0.05], 1.2)
    yield pebble("plastic", foot + (0, 0.25, -0.02), (0.2, 0.32, 0.05), 0.4)
    yield tube("paint", (_at(0.1, 0.45), _at(0.3, 0.52), at.rear + (0, 0, 0.33), tail), [0.16, 0.19, 0.17, 0.06], bulk)
    yield pebble("plastic", saddle + (0, 0.17, -0.05), (0.15, 0.38, 0.07), 0.8)
    yield pebble(rng.choice(["alloy", "plastic"]), at.rear + (0, -0.12, 0.02), (0.17, 0.27, 0.07))
    yield pebble("paint", at.grip * (0, 1, 1), (0.18, 0.09, 0.06), 0.9)
    if rng.random() < 0.3:
        yield tube("glass", (at.head + (0, -0.08, 0.05), at.head + (0, 0.03, 0.45)), [0.04, 0.035], 5)
    lamp = at.grip * (0, 1, 1) - (0, 0.05, 0) if rng.random() < 0.5 else shield[2] + (0, -0.14 * bulk, -0.05)
    yield from _road_fittings(at, lamp, tail, rng)
    if ridden:
        yield from rider_panels(saddle, at.grip, SIDES * (foot + (0.13, 0.2, 0.03)), True, rng)


def _wheels(at: Layout, tyre: float, spokes: int, rng: np.random.Generator) -> Iterator[Panel]:
    """`tyre` is the radius of its section."""
    section, rim = np.linspace(0, 2 * np.pi, 9), at.radius - 2 * tyre
    metal, spoke = rng.choice(["alloy", "plastic"]), 0.003 if spokes > 12 else 0.016
    for hub in (at.front, at.rear):
        yield lathe("rubber", hub, tyre * np.c_[np.sin(section), -np.cos(section)] * (-1, 1) + (0, at.radius - tyre))
        yield lathe(metal, hub, [(0.7 * tyre, rim + 0.006), (0, rim - 0.022), (-0.7 * tyre, rim + 0.006)])
        yield lathe("alloy", hub, [(tyre, 0), (tyre, 1.8 * tyre), (-tyre, 1.8 * tyre), (-tyre, 0)])
        for turn in np.linspace(0, 2 * np.pi, spokes, endpoint=False):
            yield tube(metal, (hub, hub + rim * _at(np.cos(turn), np.sin(turn))), spoke)


def _steering(at: Layout, finish: str, half_width: float, gauge: float) -> Iterator[Panel]:
    middle, crown = at.grip * (0, 1, 1) - (0, 0.05, 0.02), at.head + 0.3 * (at.front - at.head)
    yield tube(finish, (crown, at.head, middle), 0.02)
    for side in SIDES:
        yield tube(
            finish, side * (np.array([at.front, crown, at.head]) + np.outer([1, 1, 0.3], (half_width, 0, 0))), gauge
        )
        yield tube("alloy", (middle, side * at.grip), 0.013)
        yield pebble("rubber", side * at.grip, (0.06, 0.02, 0.02))


def _mudguards(at: Layout, finish: str, half_width: float) -> Iterator[Panel]:
    profile = np.array([(half_width, -0.02), (0.7 * half_width, 0.025), (0, 0.04)]) + (0, at.radius)
    for hub, turns in ((at.front, (-0.6, 1.5)), (at.rear, (-0.9, 1.3))):
        half = lathe(finish, hub, profile, np.linspace(*turns, 10))
        yield from (half, half.mirrored())


def _road_fittings(at: Layout, nose: Floats, tail: Floats, rng: np.random.Generator) -> Iterator[Panel]:
    yield from _lamps(nose, tail + (0, 0.04, -0.03), rng.uniform(0.06, 0.09))
    yield pebble("plate", tail + (0, 0.07, -0.17), (0.09, 0.008, 0.07), 0.2)
    for side in SIDES:
        mirror = side * (at.grip + (0, -0.04, 0.17))
        yield tube("plastic", (side * at.grip * (0.6, 1, 1), mirror), 0.007)
        yield pebble("plastic", mirror, (0.06, 0.02, 0.04), 0.9)
    if rng.random() < 0.3:  # a top case
        yield pebble("luggage", tail + (0, -0.05, 0.22), (0.22, 0.19, 0.14))


def _lamps(front: Floats, rear: Floats, radius: float) -> Iterator[Panel]:
    yield pebble("chrome", front, (radius, radius, radius), 0.9)
    yield pebble("white lens", front - (0, 0.55 * radius, 0), (0.85 * radius, 0.6 * radius, 0.85 * radius), 0.9)
    yield pebble("red lens", rear, (radius, 0.03, 0.5 * radius))


def _at(y: float, z: float) -> Floats:
    """A point of the middle plane."""
    return np.array([0, y, z])


TWO_WHEELERS = {"bicycle": _bicycle, "motorbike": _motorbike, "scooter": _scooter}
