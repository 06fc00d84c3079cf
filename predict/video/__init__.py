"""The track stage: objects are followed from frame to frame, and each one's azimuth is smoothed along its track."""

from predict.video.following import follow

__all__ = ["follow"]
