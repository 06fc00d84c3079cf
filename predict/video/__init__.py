"""The track stage: objects are followed from frame to frame, and each one's answers are mended along its track."""

from predict.video.detections import to_supervision
from predict.video.following import follow
from predict.video.tracker import Tracker

__all__ = ["Tracker", "follow", "to_supervision"]
