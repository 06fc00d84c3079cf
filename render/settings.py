"""What to render. Every shard stores the settings that made it."""

import math
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np

from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.framing import even_viewpoints
from viewpoint.geometry.objects import ObjectSpec
from viewpoint.geometry.vehicles import VEHICLE

MOST_VIEWS = 1_000_000
DENSE_GRID = 720  # views
SIDE_LIMITS = (32, 2048)
VEHICLES, OWN_AXES = "vehicles", "none"
# What is not a vehicle may hang overhead or stand at one's feet. Its grid has as many rings, so its shards are alike.
VEHICLE_GRID, CLASS_GRID = tuple(map(float, range(2, 23))), tuple(map(float, range(-45, 56, 5)))
VEHICLE_RANGE, CLASS_RANGE = (-10.0, 75.0), (-45.0, 75.0)
SQUARE_DEGREES = 41_253  # in a sphere
FINEST_EXACT_STEP, FEWEST_EXACT_VIEWS = 8, 12


class Engine(StrEnum):
    RASTER = "raster"
    CYCLES = "cycles"


@dataclass(frozen=True)
class RenderSettings:
    """The defaults are the thesis's grid: 7,560 grey views a model."""

    azimuth_step: float = 1.0
    elevations: tuple[float, ...] | None = None  # None gives each model those that suit it
    size: tuple[int, int] = (256, 176)
    distance: float = 1.5  # from the object's centre, in diagonals of its box
    colour: bool = False
    engine: Engine = Engine.RASTER
    samples: int = 8  # Cycles only, before denoising
    random_views: int = 0  # a model, in place of the grid, between the least and the greatest of the elevations
    seed: int = 0  # of the random views
    orient_with: str = VEHICLES  # what finds up and front: the shipped model, nothing, or a model file
    keep_doubtful: bool = False  # render a model by its likeliest orientation even so, to look at it
    exact: bool = False  # views are an azimuth step apart on the sphere, from the least elevation to the greatest
    vehicles: bool = False  # take every model for one, whether or not the shipped model knows its kind

    @classmethod
    def of_exact_objects(cls, **others: Any) -> "RenderSettings":
        """Each CAD file is one object, as it is, and is seen in colour from all round."""
        settings = cls(12, (-90, 90), (224, 224), distance=4, colour=True, orient_with=OWN_AXES, exact=True)
        return replace(settings, **others)

    @classmethod
    def random(cls, views: int, **others: Any) -> "RenderSettings":
        """Views to train on: in colour, from all round, each with its own camera, light, paint and proportions."""
        return replace(cls(random_views=views, colour=True), **others)

    def __post_init__(self) -> None:
        # 10 and 10.0, or "cycles" and Engine.CYCLES, are the same job and must be stored alike.
        vars(self).update(
            azimuth_step=float(self.azimuth_step),
            elevations=None if self.elevations is None else tuple(map(float, self.elevations)),
            size=tuple(map(int, self.size)),
            distance=float(self.distance),
            engine=Engine(self.engine),
            orient_with=str(self.orient_with),
        )
        if not 0 < self.azimuth_step <= 360:
            raise SvpError(f"the azimuth step must be above 0 and at most 360, not {self.azimuth_step:g}")
        if not (elevations := self.elevations_of(VEHICLE)) or not all(-90 <= angle <= 90 for angle in elevations):
            raise SvpError("there must be at least one elevation, and each must lie between -90 and 90")
        if 360 / self.azimuth_step * len(elevations) > MOST_VIEWS:
            raise SvpError(f"the grid has over {MOST_VIEWS:,} views a model; choose larger steps")
        if not all(SIDE_LIMITS[0] <= side <= SIDE_LIMITS[1] for side in self.size):
            raise SvpError("the width and the height must lie between {} and {} pixels".format(*SIDE_LIMITS))
        if not 0.6 <= self.distance <= 100:
            raise SvpError(f"the distance must lie between 0.6 and 100 object diagonals, not {self.distance:g}")
        if self.samples < 1:
            raise SvpError("Cycles needs at least one sample")
        if not 0 <= self.random_views <= MOST_VIEWS or self.seed < 0:
            raise SvpError(f"there can be at most {MOST_VIEWS:,} random views a model, and no negative count or seed")
        if self.exact and (self.random_views or not self.colour or self.orient_with != OWN_AXES):
            raise SvpError("exact objects keep their own colours and axes, and have no random views")
        if self.exact and self.vehicles:
            raise SvpError("exact objects are taken as they are, not as vehicles; leave one of those options out")
        if self.exact and not (self.azimuth_step >= FINEST_EXACT_STEP and len(self.grid()) >= FEWEST_EXACT_VIEWS):
            raise SvpError(
                f"exact objects need at least {FEWEST_EXACT_VIEWS} views, {FINEST_EXACT_STEP}° or more apart; "
                "change the azimuth step, or widen the elevations"
            )

    @property
    def stored(self) -> dict[str, Any]:
        """Later settings are left out where they change nothing, so that finished renders stay finished."""
        usual = VEHICLE_RANGE if self.random_views else VEHICLE_GRID
        later = {"exact": self.exact, "vehicles": self.vehicles, "same_for_all": self.elevations == usual}
        stored = asdict(self) | {"elevations": self.elevations_of(VEHICLE)} | later
        return {name: value for name, value in stored.items() if later.get(name, True)}

    @property
    def varied(self) -> bool:
        """Whether the light changes from view to view."""
        return bool(self.random_views or self.exact)

    @property
    def view_count(self) -> int:
        return self.random_views or len(self.grid())

    @property
    def dense(self) -> bool:
        """Whether the views are so many and so alike that the raster engine takes short cuts."""
        return not self.varied and self.view_count >= DENSE_GRID

    def elevations_of(self, spec: ObjectSpec) -> tuple[float, ...]:
        if self.elevations is not None:
            return self.elevations
        if self.random_views:
            return VEHICLE_RANGE if spec.on_road else CLASS_RANGE
        return VEHICLE_GRID if spec.on_road else CLASS_GRID

    def grid(self, spec: ObjectSpec = VEHICLE) -> Floats:
        """The (N, 2) azimuths and elevations: one full circle after another, or a spiral round an exact object."""
        elevations = self.elevations_of(spec)
        if self.exact:
            views = even_viewpoints(round(SQUARE_DEGREES / self.azimuth_step**2))
            return views[(min(elevations) <= views[:, 1]) & (views[:, 1] <= max(elevations))]
        azimuths = np.arange(math.ceil(round(360 / self.azimuth_step, 6))) * self.azimuth_step
        return np.stack(np.meshgrid(azimuths, elevations), axis=-1).reshape(-1, 2)


def parse_elevations(text: str) -> tuple[float, ...]:
    """'2:22:1' is first:last:step, with the last included. '5,15' is a list."""
    try:
        if ":" not in text:
            return tuple(sorted({float(part) for part in text.split(",")}))
        first, last, step = map(float, (text if text.count(":") > 1 else f"{text}:1").split(":"))
        count = math.floor(round((last - first) / step, 6)) + 1
        if not 0 < count <= MOST_VIEWS:
            raise ValueError(text)
    except (ValueError, ArithmeticError):
        raise SvpError(f"elevations '{text}': write FIRST:LAST:STEP, as in 2:22:1, or a list, as in 5,15") from None
    return tuple(sorted(round(first + index * step, 6) for index in range(count)))


def parse_size(text: str) -> tuple[int, int]:
    """'256x176' is width by height. '224' is a square."""
    width, _, height = text.lower().replace("\N{MULTIPLICATION SIGN}", "x").partition("x")
    try:
        return int(width), int(height or width)
    except ValueError:
        raise SvpError(f"size '{text}': write WIDTHxHEIGHT in pixels, as in 256x176") from None
