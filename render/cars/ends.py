"""The face and the tail: what tells a vehicle's front from its rear."""

from collections.abc import Iterator

import numpy as np

from render.cars.design import Design
from render.cars.panel import Keypoint, Panel, Part, pebble
from render.cars.shell import Shell, inset


def front_panels(design: Design, body: Shell, rng: np.random.Generator) -> Iterator[Part]:
    grille, top = design.size.width / 2 * rng.uniform(0.38, 0.56), rng.uniform(0.86, 0.92)
    bottom = rng.choice([0.6, 0.52, 0.25] if design.size.nose_height < 0.9 else [0.55, 0.48])
    taper = grille * rng.uniform(0.72, 1)
    yield from _grille(body, [(-taper, bottom), (taper, bottom), (grille, top), (-grille, top)], rng)
    yield body.band("chrome", (-0.055, 0.055), (top - 0.2, top - 0.06), 5, rounding=2)  # the badge
    yield from _headlight(design, body, grille, top, rng)
    yield from _front_bumper(design, body, rng)


def _headlight(design: Design, body: Shell, grille: float, top: float, rng: np.random.Generator) -> Iterator[Part]:
    inner, outer = grille + rng.uniform(0.02, 0.07), body.front_corner * design.between(0.88, 0.92)
    sweep, low = design.between(0.13, 0) * rng.uniform(0.5, 1), top - rng.uniform(0.19, 0.25)
    lamp = [
        (inner, low),
        (outer - sweep, low + sweep * 0.6),
        (outer + sweep, top + sweep * 0.35),
        (inner - 0.02, top - sweep * 0.4),
    ]
    rounding = rng.uniform(3.5, 8)
    yield Keypoint("left_front_light", body.at(np.mean(lamp, axis=0))[0])
    yield body.patch("void", lamp, 1, rounding)
    yield body.patch("reflector", inset(lamp, (0.03, 0.97), (0.1, 0.9)), 2, rounding)
    for start in (0.1, 0.42):
        bulb = inset(lamp, (start, start + 0.25), (0.15, 0.85))
        yield body.patch("plastic", bulb, 3, rounding=2)
        yield body.patch("white lens", inset(bulb, (0.2, 0.8), (0.2, 0.8)), 4, rounding=2)


def _front_bumper(design: Design, body: Shell, rng: np.random.Generator) -> Iterator[Panel]:
    if design.style == "pickup":
        yield body.band(rng.choice(["chrome", "plastic"]), (0, body.front_corner), (0.1, 0.42), 0.7)
    intake = design.size.width / 2 * rng.uniform(0.45, 0.62)
    yield body.patch("void", [(-intake, 0.08), (intake, 0.08), (intake * 0.85, 0.3), (-intake * 0.85, 0.3)], 1, 8)
    yield body.band("plastic", (0, intake * 0.85), (0.18, 0.2), 2)
    duct = [(intake + 0.07, 0.1), (intake + 0.34, 0.1), (intake + 0.36, rng.uniform(0.28, 0.42)), (intake + 0.04, 0.27)]
    yield body.patch("void", duct, 1, 5)
    yield body.patch("white lens", inset(duct, (0.4, 0.7), (0.25, 0.75)), 2, rounding=2)
    yield body.band("plastic", (0, body.front_corner), (0, 0.04), 1)
    yield body.band("void", (0, body.front_corner * 0.7), (0.958, 0.964), 0.3)  # the bonnet's edge
    if rng.random() < 0.7:
        yield from _plate(body, 0, 0.3, rng)


def rear_panels(design: Design, body: Shell, rng: np.random.Generator) -> Iterator[Part]:
    middle, half_width = body.girth, design.size.width / 2
    corner = body.rear_corner + (middle - body.rear_corner) * 0.12
    if design.is_commercial or (design.style == "suv" and rng.random() < 0.3):
        inner, low, high, sweep = corner + 0.27, 0.54, 0.94, 0.0
    else:
        inner, low, high, sweep = middle - half_width * rng.uniform(0.35, 0.6), rng.uniform(0.68, 0.75), 0.91, 0.16
    lamp = [
        (corner, low + sweep * 0.2),
        (inner + sweep * 0.3, low),
        (inner, high - sweep * 0.2),
        (corner - sweep, high),
    ]
    rounding = rng.uniform(4, 9)
    yield Keypoint("left_back_trunk", body.at(np.mean(lamp, axis=0))[0])
    yield body.patch("void", lamp, 1, rounding)
    yield body.patch("red lens", inset(lamp, (0.02, 0.98), (0.06, 0.94)), 2, rounding)
    yield body.patch("white lens", inset(lamp, (0.35, 0.9), (0.3, 0.48)), 3)

    lid = middle - half_width * (0.8 if sweep == 0 else 0.62)
    yield body.band("void", (lid, lid + 0.011), (0.5, 0.99), 0.3)
    yield body.band("void", (lid, middle), (0.495, 0.51), 0.3)
    yield body.band("chrome", (middle - 0.045, middle + 0.045), (0.84, 0.93), 2, rounding=2)
    yield body.band("chrome", (lid + 0.05, lid + 0.2), (0.59, 0.61), 1)  # the model's name
    plate = 0.26 if design.style == "pickup" or rng.random() < 0.25 else 0.58
    yield body.band(rng.choice(["chrome", "plastic"]), (middle - 0.33, middle), (plate + 0.18, plate + 0.215), 2)
    yield from _plate(body, middle, plate, rng)
    bumper = 0.44 if design.is_commercial else rng.uniform(0.1, 0.24)
    yield body.band("chrome" if design.style == "pickup" else "plastic", (body.rear_corner, middle), (0, bumper), 1.4)
    yield body.band("red lens", (corner + 0.2, corner + 0.42), (0.27, 0.305), 2)
    exhaust = body.at((middle - half_width * 0.6, 0.04))[0]
    yield pebble("chrome", exhaust, (0.06, 0.07, 0.04), 0.5)
    yield pebble("void", exhaust + (0, 0.03, 0), (0.045, 0.05, 0.028), 0.5)


def _grille(body: Shell, corners: list[tuple[float, float]], rng: np.random.Generator) -> Iterator[Panel]:
    rounding = rng.uniform(5, 10)
    yield body.patch(rng.choice(["chrome", "chrome", "plastic"]), corners, 2, rounding)
    yield body.patch("void", inset(corners, (0.025, 0.975), (0.07, 0.93)), 3, rounding)
    finish, upright = rng.choice(["chrome", "alloy", "plastic"]), rng.random() < 0.25
    for share in np.linspace(0.53, 0.9, 6) if upright else np.linspace(0.22, 0.74, rng.integers(3, 6)):
        slat = ((share, share + 0.015), (0.1, 0.9)) if upright else ((0.5, 0.95), (share, share + 0.05))
        yield body.patch(finish, inset(corners, *slat), 4)


def _plate(body: Shell, middle: float, v: float, rng: np.random.Generator) -> Iterator[Panel]:
    half = rng.choice([0.16, 0.25])
    corners = [(middle - half, v), (middle, v), (middle, v + 0.16), (middle - half, v + 0.16)]
    if not middle:
        corners = [(-u, height) for u, height in corners]
    yield body.patch("plate", corners, 6)
    for start in (0.14, 0.42, 0.7):
        letter = inset(corners, (start, start + 0.18), (0.2, 0.8))
        yield body.patch("void", letter, 7)
        low = rng.choice([0, 0.2, 0.55])
        yield body.patch("plate", inset(letter, (0.3, rng.choice([0.7, 1])), (low, low + 0.35)), 8)
