"""The thesis's applications: sorting by view, walk-arounds, and the rotation between two views."""

from predict.views.relative import relative_rotation
from predict.views.sides import side_name

__all__ = ["relative_rotation", "side_name"]
