"""The cabin: roof, pillars, glazing and mirrors."""

from collections.abc import Iterator

import numpy as np

from render.cars.body import b_pillar
from render.cars.design import Design
from render.cars.heavy import bus_panels
from render.cars.panel import Keypoint, Panel, Part, pebble
from render.cars.shell import Shell, inset
from viewpoint.geometry.angles import Floats


def cabin_panels(design: Design, body: Shell, rng: np.random.Generator) -> Iterator[Part]:
    cabin = _cabin_shell(design, body)
    # The windows' lower and upper edges, as shares of the cabin's height.
    sill, header = 0.15, {"van": 0.7, "bus": 0.76, "lorry": 0.76}.get(design.style, 0.87)
    header = min(header, 0.75 / (design.size.height - design.size.belt_height)) if design.style == "van" else header
    yield cabin.panel
    yield from _screens(design, cabin, header)
    for low, high in [(0.06, 0.36), (0.6, 0.86)] if design.has_upper_deck else [(sill, header)]:
        yield from _side_windows(design, cabin, low, high, rng)
    if design.style == "bus":
        yield from bus_panels(design, body, cabin, header, rng)
    yield from _mirror(design, cabin.at((cabin.front_corner + 0.1, sill))[0], rng)
    yield from _roof_fittings(design, cabin, rng)


def _screens(design: Design, cabin: Shell, header: float) -> Iterator[Part]:
    rear = cabin.girth
    a_pillar, c_pillar = cabin.front_corner * 0.80, rear - (rear - cabin.rear_corner) * 0.72
    yield cabin.band("plastic", (0, a_pillar), (0.08, 0.2), 1)
    yield cabin.band("glass", (0, a_pillar), (0.17 if design.has_bonnet else 0.03, header + 0.04), 2)
    if design.has_upper_deck:
        yield cabin.band("paint", (0, cabin.front_corner), (0.4, 0.62), 2.5)
    yield cabin.patch("void", [(0.05, 0.19), (0.55, 0.24), (0.55, 0.255), (0.05, 0.205)], 4)  # wiper
    yield Keypoint("upper_left_windshield", cabin.at((a_pillar, header + 0.04))[0])
    if design.style == "lorry":
        return
    rear_bottom = 0.45 if design.style == "bus" else 0.22
    rear_top = header + (-0.03 if design.has_tailgate else 0.04)
    yield cabin.band("glass", (c_pillar, 2 * rear - c_pillar), (rear_bottom, rear_top), 2, rounding=10)
    yield Keypoint("upper_left_rearwindow", cabin.at((c_pillar + 0.02, rear_top - 0.02))[0])
    yield cabin.band("red lens", (rear - 0.15, rear), (header - 0.01, header + 0.02), 3)
    if design.has_tailgate and design.style != "van":
        yield cabin.patch("void", [(rear - 0.36, 0.3), (rear, 0.26), (rear, 0.29), (rear - 0.36, 0.33)], 4)  # wiper


def _mirror(design: Design, root: Floats, rng: np.random.Generator) -> Iterator[Panel]:
    tall = 0.1 if design.is_commercial else 0.065
    yield pebble("plastic", root + (0.04, 0, 0), (0.07, 0.04, 0.02))
    yield pebble(rng.choice(["paint", "plastic"]), root + (0.15, 0, tall), (0.1, 0.055, tall), 0.7)
    yield pebble("chrome", root + (0.15, 0.045, tall), (0.08, 0.015, tall * 0.75))


def _roof_fittings(design: Design, cabin: Shell, rng: np.random.Generator) -> Iterator[Panel]:
    """A spoiler, and what stands on the roof."""
    size, half_roof = design.size, cabin.at((cabin.rear_corner, 0.95))[0][0]
    if design.has_tailgate and design.style != "van":
        yield pebble("paint", cabin.at((cabin.girth, 0.93))[0] + (0, -0.06, 0), (half_roof * 0.93, 0.19, 0.03), 0.45)
    if design.style in {"estate", "suv"}:
        y = np.linspace(size.y(size.roof_front) + 0.35, size.y(size.roof_rear) - 0.2, 10)
        x = half_roof - 0.07 + np.array([[-0.02], [-0.015], [0.015], [0.02]])
        rise = np.array([[-0.02], [0.04], [0.04], [-0.02]]) * np.sin(np.linspace(0, np.pi, 10)) ** 0.3
        rail = np.dstack(np.broadcast_arrays(x, y, cabin.top(x, y) + rise))
        yield Panel.smooth(rng.choice(["chrome", "plastic"]), rail[::-1])
    elif design.style not in {"bus", "lorry"} and rng.random() < 0.4:
        yield cabin.on_top("glass", (0, 0.36), (size.y(size.roof_front) + 0.3, size.y(size.roof_front) + 0.72))


def _cabin_shell(design: Design, body: Shell) -> Shell:
    size = design.size
    v = np.array([0, 0.12, 0.25, 0.4, 0.55, 0.7, 0.82, 0.9, 0.96, 0.99, 1])
    # Straight glass, then a quick turn into the roof.
    lean = 0.78 * v + 0.1 * v**3 + 0.12 * np.interp(v, [0.82, 0.9, 0.96, 0.99, 1], [0, 0.08, 0.3, 0.65, 1])
    tumblehome = design.between(0.30, 0.17) * (0.65 * lean + 0.35 * v**14)
    front = np.interp(lean, [0, 1], [size.y(size.windscreen_base), size.y(size.roof_front)])
    rear = np.interp(lean, [0, 1], [size.y(size.cabin_rear), size.y(size.roof_rear)])
    peak, span = front[-1] + 0.4 * (rear[-1] - front[-1]), rear[-1] - front[-1]
    droop = design.between(0.075, 0.02)
    return Shell(
        np.column_stack([v, size.width / 2 - 0.045 - tumblehome, front, rear]),
        corners=(min(design.between(0.42, 0.28), 0.45 * span), min(design.between(0.36, 0.2), 0.4 * span)),
        exponent=design.between(2.6, 3.6),
        side_points=14,
        bottom=lambda y: body.top(np.full_like(y, size.width / 2), y) - 0.05,
        top=lambda x, y: size.height - 0.1 * (2 * x / size.width) ** 2 - droop * ((y - peak) / (0.6 * span)) ** 2,
    )


def _side_windows(
    design: Design, cabin: Shell, sill: float, header: float, rng: np.random.Generator
) -> Iterator[Panel]:
    size, start = design.size, cabin.front_corner * 0.93
    pillars = [b_pillar(design)] + ([size.rear_axle - 0.02] if design.style in {"estate", "suv", "van"} else [])
    if design.style in {"bus", "lorry"}:
        pillars = list(np.linspace(0.12, 0.88, rng.integers(6, 9))) if design.style == "bus" else []
    end, kick = cabin.rear_corner - rng.uniform(0, 0.2), rng.uniform(0, 0.14) * (1 - design.boxiness)
    if design.style == "van" and rng.random() < 0.5:  # a panel van
        lower_end, upper_end = (cabin.u_at(size.y(pillars[0]), v) for v in (sill, header))
        pillars = []
    else:
        lower_end, upper_end = end, end - rng.uniform(0.05, 0.3) * design.between(1.2, 0.3)
    glazing = [(start, sill), (lower_end, sill + kick), (upper_end, header - 0.02), (start, header)]
    rounding = design.between(7, 16)
    yield cabin.patch(rng.choice(["chrome", "plastic"]), glazing, 1, rounding)
    yield cabin.patch("glass", inset(glazing, (0.008, 0.992), (0.04, 0.96)), 2, rounding)
    for share in pillars:
        low, high = cabin.u_at(size.y(share), sill), cabin.u_at(size.y(share) + 0.07, header)
        corners = [(low - 0.06, sill + 0.03), (low + 0.06, sill + 0.03), (high + 0.05, header), (high - 0.05, header)]
        yield cabin.patch("plastic" if design.boxiness < 0.75 else "paint", corners, 3)
