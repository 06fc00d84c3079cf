"""What only buses and lorries have: doors, signs, liveries and loads."""

from collections.abc import Iterator

import numpy as np

from render.cars.design import Design
from render.cars.panel import Panel, pebble, tube
from render.cars.shell import Shell


def bus_panels(design: Design, body: Shell, cabin: Shell, header: float, rng: np.random.Generator) -> Iterator[Panel]:
    size = design.size
    if rng.random() < 0.7:
        low = rng.uniform(0.3, 0.8)
        yield body.band("livery", (body.front_corner, body.rear_corner), (low, low + 0.18), 0.6)
    if rng.random() < 0.6 or design.has_bonnet:
        roof = size.y(size.roof_front) + 0.3, size.y(size.roof_rear) - 0.2
        yield cabin.on_top("cargo", (0, size.width / 2 - 0.25), roof)
    if not design.has_bonnet:
        yield pebble("cargo", (0, size.y(rng.uniform(0.25, 0.8)), size.height), (0.8, rng.uniform(0.8, 1.5), 0.2), 0.3)
    for share in rng.uniform(0.25, 0.9, 2):  # hatches
        yield pebble(rng.choice(["cargo", "alloy"]), (0, size.y(share), size.height), (0.3, 0.3, 0.06), 0.3)
    sign = 0.47 if design.has_upper_deck else header + 0.06
    yield cabin.band("void", (0, 0.8), (sign, sign + 0.3 / (size.height - size.belt_height)), 3)
    for start in np.arange(0.02, 0.65, 0.13):
        yield cabin.band("amber", (start, start + 0.09), (sign + 0.03, sign + 0.08), 4)
    yield cabin.band("plastic", (cabin.girth - 0.7, cabin.girth), (0.1, rng.uniform(0.2, 0.4)), 1)  # the engine's vent
    for door in [size.windscreen_base + 0.05, 0.5][: rng.integers(3)]:
        for shell, heights in ((body, (0.08, 0.98)), (cabin, (0.02, 0.36 if design.has_upper_deck else header))):
            start = shell.u_at(size.y(door), 0.4)
            yield from (shell.band("glass", (u, u + 0.5), heights, 3.5) for u in (start, start + 0.56))


def load_panels(design: Design, rng: np.random.Generator) -> Iterator[Panel]:
    """A box, a tank or a tipper's bed."""
    size, kind = design.size, rng.choice(["box", "box", "box", "tank", "bed"])
    front, rear, floor = size.y(size.cabin_rear) + 0.12 + 0.5 * design.has_trailer, size.y(1), size.tail_height - 0.1
    top = floor + rng.uniform(0.5, 1.3) if kind == "bed" else min(size.height * rng.uniform(1.05, 1.35), 4)
    middle, half_height, half_width = (top + floor) / 2, (top - floor) / 2, size.width / 2 + 0.04
    if kind == "tank":
        radius = min(half_height, half_width)
        axis = [(0, y, floor + radius) for y in (front, front + 0.3, rear - 0.3, rear)]
        yield tube("cargo", axis, np.array([0.6, 1, 1, 0.6]) * radius, half_width / radius)
        return
    finish = rng.choice(["cargo", "cargo", "livery"])
    yield pebble(finish, (0, (front + rear) / 2, middle), (half_width, (rear - front) / 2, half_height), 0.04)
    for x in (0, half_width * 0.3, half_width * 0.92):  # the doors' edges and bars
        yield pebble("plastic", (x, rear, middle), (0.02, 0.02, half_height * 0.94), 0.2)
    if kind == "bed":
        yield pebble(
            "plastic", (0, (front + rear) / 2, top), (half_width - 0.08, (rear - front) / 2 - 0.08, 0.02), 0.04
        )
        for y in np.arange(front + 0.3, rear, 0.8):
            yield pebble(finish, (half_width, y, middle), (0.04, 0.05, half_height), 0.2)
