"""The detect stage, for whole photos: a detector finds the objects, and the pipeline gives each a viewpoint."""

from predict.detect.finder import Finder

__all__ = ["Finder"]
