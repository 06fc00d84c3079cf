"""Shots: where the camera stands for each view and, in random views, how the object is lit, painted and stretched."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from render.daylight import EVEN, PANORAMAS
from render.paintwork import Paint, Triple, sample_paint
from render.settings import RenderSettings
from viewpoint.geometry.angles import Floats, viewpoint_to_rotation
from viewpoint.geometry.objects import ObjectSpec

# From a close wide-angle lens to a telephoto, in diagonals of the object's box.
DISTANCES = (0.75, 8.0)
# Most photos are taken from about eye level, so most views are: the centre and the spread of their elevations.
EYE_LEVEL, EYE_LEVEL_SHARE = (4.0, 5.0), 0.68
ANY_HEIGHT = (8.0, 15.0)  # of what is not a vehicle, unless its elevations are given
MOST_STRETCH = 0.11
REPAINTED_SHARE = 0.8
# Of the lamp on an exact object, in degrees from the plane of the picture.
LAMP_ELEVATIONS, LAMP_STRENGTH = (40, 70), 0.7


@dataclass(frozen=True)
class Appearance:
    panorama: str  # what the object reflects
    turn: float  # of the panorama, in radians
    sky: Triple  # the colour and strength of the light from above the horizon
    ground: Triple  # and from below it
    sun: Triple  # towards the sun, as long as it is strong
    gloss: float  # scales reflections
    paint: Paint | None  # None keeps the model's own


NEUTRAL_APPEARANCE = Appearance(PANORAMAS[0], 0, (1, 1, 1), (1, 1, 1), (0, 0, 0), 1, None)
EVEN_APPEARANCE = Appearance(EVEN, 0, (0.4, 0.4, 0.4), (0.4, 0.4, 0.4), (0, 0, 0), 1, None)


@dataclass(frozen=True)
class Shot:
    azimuth: float
    elevation: float
    distance: float
    stretch: Triple = (1.0, 1.0, 1.0)  # along the object's axes, which keeps it symmetric
    appearance: Appearance | None = None  # None is neutral daylight


def plan_shots(settings: RenderSettings, cad: str, views: range, spec: ObjectSpec) -> list[Shot]:
    """A random view depends only on the seed, the model's name and its own number."""
    if settings.random_views:
        name = zlib.crc32(cad.encode(errors="replace"))
        return [_sample_shot(settings, spec, np.random.default_rng((settings.seed, name, view))) for view in views]
    grid = settings.grid(spec)
    if settings.exact:
        return [_exact_shot(grid[view].tolist(), settings.distance, np.random.default_rng(view)) for view in views]
    return [Shot(azimuth, elevation, settings.distance) for azimuth, elevation in grid[views].tolist()]


def _exact_shot(viewpoint: list[float], distance: float, rng: np.random.Generator) -> Shot:
    """Any side may be up in a photo, so a lamp moves with the camera, a different way off for each view."""
    azimuth, elevation = viewpoint
    lamp = viewpoint_to_rotation(rng.uniform(0, 360), rng.uniform(*LAMP_ELEVATIONS))[2]
    sun = _triple(LAMP_STRENGTH * lamp @ viewpoint_to_rotation(azimuth, elevation))
    return Shot(azimuth, elevation, distance, appearance=replace(EVEN_APPEARANCE, sun=sun))


def _sample_shot(settings: RenderSettings, spec: ObjectSpec, rng: np.random.Generator) -> Shot:
    lowest, highest = (end(settings.elevations_of(spec)) for end in (min, max))
    elevation = rng.laplace(*(EYE_LEVEL if spec.on_road or settings.elevations else ANY_HEIGHT))
    if rng.random() > EYE_LEVEL_SHARE or not lowest <= elevation <= highest:
        elevation = rng.uniform(lowest, highest)
    distance = DISTANCES[0] * (DISTANCES[1] / DISTANCES[0]) ** rng.random() ** 1.2
    stretch = _triple(1 + rng.uniform(-MOST_STRETCH, MOST_STRETCH, 3) if spec.stretchable else np.ones(3))
    return Shot(rng.uniform(0, 360), elevation, distance, stretch, _sample_appearance(spec, rng))


def _sample_appearance(spec: ObjectSpec, rng: np.random.Generator) -> Appearance:
    sunny = rng.random() < 0.5
    blueness = np.array([-1, -0.2, 1]) * rng.uniform(-0.08, 0.3 if sunny else 0.12)
    sky = (1 + blueness) * (rng.uniform(0.35, 0.9) if sunny else rng.uniform(0.6, 1.3))
    ground = sky.mean() * np.exp(rng.uniform(-0.5, 1.2) + rng.normal(0, 0.1, 3))
    sun = viewpoint_to_rotation(rng.uniform(0, 360), rng.uniform(8, 75))[2] * rng.uniform(0.4, 1.7) * sunny
    paint = sample_paint(rng) if rng.random() < REPAINTED_SHARE and spec.repaintable else None
    turn, gloss = rng.uniform(0, 2 * np.pi), 2 ** rng.uniform(-0.3, 1.5)
    return Appearance(str(rng.choice(PANORAMAS)), turn, _triple(sky), _triple(ground), _triple(sun), gloss, paint)


def _triple(values: Floats) -> Triple:
    x, y, z = values.tolist()
    return x, y, z
