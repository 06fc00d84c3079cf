"""What is true of vehicles alone."""

from typing import NamedTuple

import numpy as np

from viewpoint.geometry.angles import Floats
from viewpoint.geometry.objects import ObjectSpec

VEHICLE = ObjectSpec(mirror_symmetric=True, stretchable=True, repaintable=True, upright=True, on_road=True)
VEHICLE_CLASSES = ("car", "van", "truck", "bus")
CAR_KEYPOINTS = (
    "left_front_wheel",
    "left_back_wheel",
    "right_front_wheel",
    "right_back_wheel",
    "upper_left_windshield",
    "upper_right_windshield",
    "upper_left_rearwindow",
    "upper_right_rearwindow",
    "left_front_light",
    "right_front_light",
    "left_back_trunk",
    "right_back_trunk",
)


class Size(NamedTuple):
    """Of the body without its mirrors, in metres."""

    length: float
    width: float
    height: float

    @classmethod
    def of_sides(cls, sides: Floats) -> "Size":
        width, length, height = sides.tolist()
        return cls(length, width, height)

    @property
    def sides(self) -> Floats:
        """Along the vehicle's X, Y and Z."""
        return np.array([self.width, self.length, self.height])


class TypicalSize(NamedTuple):
    size: Size
    scale_spread: float  # the standard deviation of all sides together, as a share
    spreads: Size  # and of each side alone


TYPICAL_SIZES = {
    "car": TypicalSize(Size(4.1, 1.72, 1.5), 0.035, Size(0.08, 0.035, 0.04)),
    "van": TypicalSize(Size(5.0, 1.9, 2.05), 0.06, Size(0.08, 0.03, 0.12)),
    "truck": TypicalSize(Size(7.5, 2.35, 2.9), 0.13, Size(0.25, 0.04, 0.1)),
    "bus": TypicalSize(Size(11.0, 2.5, 3.2), 0.04, Size(0.15, 0.03, 0.08)),
    "bicycle": TypicalSize(Size(1.75, 0.6, 1.45), 0.04, Size(0.05, 0.15, 0.2)),
    "motorcycle": TypicalSize(Size(1.95, 0.75, 1.45), 0.06, Size(0.08, 0.12, 0.15)),
}
OTHER_NAMES = {
    "car": ("", "vehicle", "sedan", "saloon", "hatchback", "suv", "taxi"),
    "van": ("minivan", "pickup"),
    "truck": ("lorry", "lorries"),
    "bus": ("buses", "coach", "coaches"),
    "bicycle": ("bike", "cyclist"),
    "motorcycle": ("motorbike", "moped", "scooter", "motorcyclist"),
}
_CLASSES = {name: kind for kind, names in OTHER_NAMES.items() for name in (kind, *names)}


def typical_size(category: str) -> TypicalSize | None:
    """By a class's name, singular or plural. A vehicle with no class, or only a number, is taken for a car."""
    name = "" if category.isdecimal() else category.lower()
    return TYPICAL_SIZES.get(_CLASSES.get(name) or _CLASSES.get(name.removesuffix("s"), ""))
