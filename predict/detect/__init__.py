"""The detect stage, for whole photos: a detector finds the objects, and the pipeline gives each a viewpoint."""

from predict.detect.choice import load_detector
from predict.detect.finder import Finder
from predict.detect.outside import FunctionDetector

__all__ = ["Finder", "FunctionDetector", "load_detector"]
