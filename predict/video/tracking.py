"""Track numbers for boxes, from Norfair's Kalman tracker."""

from collections.abc import Sequence

import norfair
import numpy as np

from viewpoint.geometry.boxes import Box

LEAST_OVERLAP = 0.2
# A track outlives this many frames without a box, or fewer while it is younger than that.
PATIENCE = 12


class Tracks:
    def __init__(self) -> None:
        # Vehicles speed up across the picture as they near, so the filter must trust new boxes.
        motion = norfair.OptimizedKalmanFilterFactory(R=1.0, Q=0.5)
        self._tracker = norfair.Tracker(
            "iou", 1 - LEAST_OVERLAP, hit_counter_max=PATIENCE, initialization_delay=0, filter_factory=motion
        )

    def follow(self, boxes: Sequence[Box]) -> list[int]:
        """The track of each box in the next frame. They count from 1."""
        detections = [norfair.Detection(np.reshape(box, (2, 2))) for box in boxes]
        tracks = {id(track.last_detection): track.id or 0 for track in self._tracker.update(detections)}
        return [tracks[id(detection)] for detection in detections]
