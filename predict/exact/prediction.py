"""The answer for an exact object."""

from dataclasses import dataclass, field

from predict.prediction import Prediction
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.pose import Pose


@dataclass(frozen=True, kw_only=True, repr=False)
class ExactPrediction(Prediction):
    """Its confidence is the probability that it is that object, with its rotation within 15 degrees."""

    LEAST_CONFIDENCE = 0.5  # its tolerance is already the stricter

    fitted: tuple[Camera, Pose] = field(hash=False)
    mesh_box: Box  # round the whole object as it lies, hidden parts included, within the picture

    @property
    def in_picture(self) -> tuple[Camera, Pose]:
        """Even where the camera is only assumed, and so `pose` has no translation."""
        return self.fitted
