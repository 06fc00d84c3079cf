"""A model and a picture to a viewpoint. It needs neither torch nor Blender."""

from predict.predictor import Prediction, Predictor
from predict.search import Match
from viewpoint.boxes import Box
from viewpoint.errors import SvpError

__all__ = ["Box", "Match", "Prediction", "Predictor", "SvpError"]
