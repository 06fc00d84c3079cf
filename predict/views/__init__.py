"""The thesis's applications: sorting by view, walk-arounds, and the rotation between two views."""

from predict.views.relative import RelativeRotation, relative_rotation
from predict.views.sides import SIDES, side_name
from predict.views.sorting import sort_photos
from predict.views.walkaround import WalkAround, walk_around

__all__ = ["SIDES", "RelativeRotation", "WalkAround", "relative_rotation", "side_name", "sort_photos", "walk_around"]
