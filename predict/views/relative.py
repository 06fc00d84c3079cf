"""The rotation between two views of one object, which needs no point to show in both."""

from typing import NamedTuple

from predict.prediction import Prediction
from viewpoint.geometry.angles import Floats, rotation_angle, signed_difference


class RelativeRotation(NamedTuple):
    azimuth: float  # the second's less the first's, from -180 to 180
    elevation: float
    angle: float  # of the whole rotation
    rotation: Floats  # (3, 3), from the first camera's frame to the second's
    confidence: float  # that both azimuths are within 30 degrees


def relative_rotation(first: Prediction, second: Prediction) -> RelativeRotation:
    return RelativeRotation(
        float(signed_difference(second.azimuth, first.azimuth)),
        second.elevation - first.elevation,
        float(rotation_angle(first.rotation, second.rotation)),
        second.rotation @ first.rotation.T,
        first.confidence * second.confidence,
    )
