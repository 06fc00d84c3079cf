"""Whole photos: a detector finds the vehicles, and the predictor gives each a viewpoint."""

from predict.detect.detector import Detection, Detector
from predict.detect.finder import Finder, Sighting

__all__ = ["Detection", "Detector", "Finder", "Sighting"]
