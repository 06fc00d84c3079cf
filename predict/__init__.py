"""A model and a picture to a viewpoint. It needs neither torch nor Blender."""

from predict.belief import Mode
from predict.keypoints import Keypoint
from predict.prediction import Prediction, Status
from predict.predictor import Predictor
from predict.search import Match
from viewpoint.errors import SvpError
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.lens import Lens

__all__ = ["Box", "Keypoint", "Lens", "Match", "Mode", "Prediction", "Predictor", "Status", "SvpError"]
