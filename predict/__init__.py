"""A model and a picture to a viewpoint. It needs neither torch nor Blender."""

import viewpoint  # noqa: F401  first, as it turns ONNX Runtime's telemetry off
from predict.estimate.keypoints import Keypoint
from predict.estimate.posterior import Mode
from predict.estimate.search import Match
from predict.prediction import Prediction, Status
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.camera import Camera, Lens
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Pose
from viewpoint.geometry.vehicles import Size

__all__ = [
    "Box",
    "Camera",
    "Detection",
    "Keypoint",
    "Lens",
    "Match",
    "Mode",
    "Pose",
    "Prediction",
    "Predictor",
    "Size",
    "Status",
    "SvpError",
]
