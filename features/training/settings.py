"""How to train. The model file stores it."""

import math
from collections.abc import Collection
from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path

from predict.model import find_model
from viewpoint.errors import SvpError

USUAL_SIZE, SIZE_LIMITS = 112, (64, 448)
DEFAULT_MINUTES = 20.0
CPU_SAMPLES_A_MINUTE, GPU_SAMPLES_A_MINUTE = 1000, 100_000
OPTIONS = {"start": "from", "categories": "category"}  # where the command's names differ
PATHS = ("weights", "start", "backgrounds", "photos")


class Ingredient(StrEnum):
    BACKGROUNDS = "backgrounds"
    OCCLUDERS = "occluders"
    SOFT_LOSS = "soft-loss"
    COLOUR = "colour"


@dataclass(frozen=True)
class TrainingSettings:
    backbone: str = "dinov2"  # as is auto. shipped is the same as starting from the shipped model
    weights: Path | None = None  # a local file instead of a download
    size: int | None = None  # of the crop, in pixels: by default USUAL_SIZE, or for exact objects the backbone's
    start: Path | None = None  # a model file to carry on from; it decides the backbone and, if trained, the size
    minutes: float | None = None  # training ends at whichever of these two budgets comes first
    samples: int | None = None
    categories: tuple[str, ...] = ()  # subfolders of the CAD folder, each a class with a head
    hold_out: tuple[str, ...] = ()  # patterns of CAD names to validate on; by default one model in eight
    bank: tuple[str, ...] = ()  # patterns of the CAD names that the bank may hold; by default all that are trained on
    backgrounds: Path | None = None  # a folder of photos that do not show the object
    photos: Path | None = None  # a labels.csv of real photos to mix in
    without: tuple[Ingredient, ...] = ()
    seed: int = 0
    slim: bool = False  # distil the `start` model into a smaller, faster one
    metres: bool = False  # the CAD files are in metres, so sizes can be learnt

    def __post_init__(self) -> None:
        if self.backbone.lower() == "shipped":
            vars(self).update(start=self.start or "shipped")
        vars(self).update(start=self.start and find_model(self.start))
        vars(self).update({name: Path(path) for name in PATHS if (path := getattr(self, name))})
        if self.minutes is None and self.samples is None:
            vars(self).update(minutes=DEFAULT_MINUTES)
        if not all(budget is None or 0 < budget < math.inf for budget in (self.minutes, self.samples)):
            raise SvpError("the budget of minutes or samples must be a number above 0")
        if self.size is not None and not SIZE_LIMITS[0] <= self.size <= SIZE_LIMITS[1]:
            raise SvpError("the size must lie between {} and {} pixels".format(*SIZE_LIMITS))

    def refuse_others(self, names: Collection[str], reason: str) -> None:
        """Raises SvpError if any setting but those named has been given."""
        for field in fields(self):
            if field.name not in names and getattr(self, field.name) != field.default:
                raise SvpError(f"--{OPTIONS.get(field.name, field.name.replace('_', '-'))} {reason}")

    def reaches(self, samples: int, on_gpu: bool) -> bool:
        """Whether the budget allows so many, at a rough rate."""
        return self.progress(60 * samples / (GPU_SAMPLES_A_MINUTE if on_gpu else CPU_SAMPLES_A_MINUTE), samples) <= 1

    def progress(self, seconds: float, samples: int) -> float:
        """The share of the budget that is spent."""
        return max(seconds / 60 / (self.minutes or math.inf), samples / (self.samples or math.inf))
