"""The lower body, with its wheel arches and what lies along its sides."""

from collections.abc import Iterator

import numpy as np
from scipy.interpolate import PchipInterpolator

from render.cars.design import Design
from render.cars.heavy import load_panels
from render.cars.panel import Panel, lathe, pebble
from render.cars.shell import Shell
from viewpoint.geometry.angles import Floats

ARCH_GAP = 0.035
# At each share of the body's height: how far the side, the nose and the tail are set in, in metres.
SECTION = np.array(
    [
        (0.00, 0.060, 0.07, 0.16),
        (0.04, 0.015, 0.01, 0.09),
        (0.12, 0.020, 0.02, 0.04),
        (0.22, 0.030, 0.02, 0.01),
        (0.32, 0.020, 0.01, 0.00),
        (0.42, 0.008, 0.00, 0.00),
        (0.48, 0.004, 0.00, 0.01),
        (0.52, 0.002, 0.01, 0.05),
        (0.62, 0.000, 0.03, 0.06),
        (0.72, 0.000, 0.05, 0.06),
        (0.77, -0.005, 0.06, 0.06),
        (0.81, 0.008, 0.07, 0.06),
        (0.89, 0.025, 0.10, 0.06),
        (0.95, 0.050, 0.15, 0.06),
        (0.985, 0.085, 0.22, 0.09),
        (1.00, 0.140, 0.32, 0.16),
    ]
)


def body_shell(design: Design) -> Shell:
    size = design.size
    nose, tail, cowl = size.y(0), size.y(1), size.y(size.windscreen_base + 0.03)
    bonnet = size.nose_height + 0.72 * (size.belt_height - size.nose_height)
    deck = PchipInterpolator(
        [nose, (nose + cowl) / 2, cowl, size.y(0.85), tail],
        [size.nose_height, bonnet, size.belt_height, size.tail_height, size.tail_height - design.between(0.04, 0)],
    )
    sill = PchipInterpolator([nose, *design.axles[:2], tail], size.clearance + np.array([0.03, 0, 0.01, 0.11]))
    v, side, front, rear = SECTION.T
    rings = np.column_stack([v, size.width / 2 - side, nose + front * design.between(1.2, 0.55), tail - rear])
    return Shell(
        rings,
        corners=(design.between(0.72, 0.42), design.between(0.55, 0.28)),
        exponent=design.between(2.5, 3.4),
        side_points=max(44, round(size.length * 8)),
        bottom=sill,
        top=lambda x, y: deck(y) + 0.05 * (0.6 - (2 * x / size.width) ** 2),
    )


def body_panels(design: Design, body: Shell, rng: np.random.Generator) -> Iterator[Panel]:
    size = design.size
    yield _with_arches(design, body.panel)
    cladding = "plastic" if design.style in {"suv", "van", "pickup"} and rng.random() < 0.6 else "paint"
    for axle in design.axles:
        yield from _arch(design, body, axle, cladding)
    yield pebble("void", (0, 0, size.clearance + 0.2), (size.width / 2 - 0.26, size.length / 2 - 0.25, 0.25), 0.2)

    reach = size.wheel_radius + ARCH_GAP + 0.07
    first, last = design.axles[0] + reach, design.axles[1] - reach
    yield body.band(cladding, (body.u_at(first - 0.06, 0.1), body.u_at(last + 0.06, 0.1)), (0, 0.13))
    if design.style == "lorry":
        yield from load_panels(design, rng)
    if design.style in {"bus", "lorry"}:
        return
    yield from _doors(design, body, first + 0.06, last, rng)
    if design.style == "pickup":
        yield body.on_top("plastic", (0, size.width / 2 - 0.16), (size.y(size.cabin_rear) + 0.06, size.y(1) - 0.17))
    else:
        yield body.on_top(
            "void", (size.width * 0.36, size.width * 0.36 + 0.01), (size.y(0.09), size.y(size.windscreen_base + 0.05))
        )


def _with_arches(design: Design, panel: Panel) -> Panel:
    """Push the points inside each arch out to its edge, and drop the cells between them."""
    points, cut = panel.points.copy(), np.zeros(panel.points.shape[:2], bool)
    radius = design.size.wheel_radius
    for axle in design.axles:
        offset = points[..., 1:] - (axle, radius)
        offset[..., 1] = offset[..., 1].clip(0)  # below the axle the arch's sides are upright
        distance = np.linalg.norm(offset, axis=-1, keepdims=True) + 1e-9
        inside = (distance[..., 0] < radius + ARCH_GAP) & (points[..., 0] > design.size.width / 4)
        points[inside, 1:] += (offset * ((radius + ARCH_GAP) / distance - 1))[inside]
        cut |= inside
    return Panel(panel.finish, points, panel.normals, cut)


def _arch(design: Design, body: Shell, axle: float, finish: str) -> Iterator[Panel]:
    radius, half_width = design.size.wheel_radius, design.size.width / 2
    turn = np.linspace(-1.7, 1.7, 21)
    opening = radius + ARCH_GAP
    liner = [(half_width - 0.3, 0), (half_width - 0.3, opening + 0.01), (half_width - 0.07, opening + 0.01)]
    yield lathe("void", (0, axle, radius), liner, turn)
    reach = opening + np.array([[0.075], [0.03], [0.0], [-0.006]])
    heights = np.maximum(radius + reach * np.cos(turn), design.size.clearance + 0.06)
    uvs: Floats = body.from_side(axle + reach * np.sin(turn), heights)
    flare = body.at(np.nan_to_num(uvs, nan=1))[0] + np.array([0.001, 0.018, 0.02, -0.02])[:, None, None] * (1, 0, 0)
    yield Panel.smooth(finish, flare[:, ~np.isnan(uvs).any(axis=(0, 2))])


def _doors(design: Design, body: Shell, first: float, last: float, rng: np.random.Generator) -> Iterator[Panel]:
    pillar = design.size.y(b_pillar(design))
    edges = {"coupe": [first, pillar], "pickup": [first, pillar, design.size.y(design.size.cabin_rear)]}
    handle = rng.choice(["chrome", "paint", "plastic"])
    for index, y in enumerate(edges.get(design.style, [first, pillar, last])):
        # A rear door's edge sweeps back over the wheel.
        sweep = 0.3 if y == last and design.style != "van" else 0
        low, middle, high = body.u_at(y, 0.14), body.u_at(y, 0.45), body.u_at(y + sweep, 0.97)
        for (u0, v0), (u1, v1) in (((low, 0.14), (middle, 0.45)), ((middle, 0.45), (high, 0.97))):
            yield body.patch("void", [(u0, v0), (u0 + 0.011, v0), (u1 + 0.011, v1), (u1, v1)], layer=0.3)
        if index:
            yield body.band("plastic", (high - 0.27, high - 0.15), (0.77, 0.85), 0.5, rounding=2)
            yield pebble(handle, body.at((high - 0.21, 0.82))[0], (0.03, 0.1, 0.017))


def b_pillar(design: Design) -> float:
    """Where the front door ends, as a share of the length."""
    return design.size.roof_front + {"coupe": 0.16, "van": 0.11}.get(design.style, 0.125)
