"""Video: vehicles are followed from frame to frame, and each one's azimuth is smoothed along its track."""

from predict.video.following import follow, follow_clips

__all__ = ["follow", "follow_clips"]
