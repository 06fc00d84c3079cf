"""Track numbers for boxes, from Norfair's Kalman tracker."""

from collections.abc import Sequence
from dataclasses import replace

import norfair
import numpy as np

from predict.prediction import Prediction

LEAST_OVERLAP = 0.2
# A track outlives this many frames without a box, or fewer while it is younger than that.
PATIENCE = 12


class Tracker:
    def __init__(self) -> None:
        # Vehicles speed up across the picture as they near, so the filter must trust new boxes.
        motion = norfair.OptimizedKalmanFilterFactory(R=1.0, Q=0.5)
        self._tracker = norfair.Tracker(
            "iou", 1 - LEAST_OVERLAP, hit_counter_max=PATIENCE, initialization_delay=0, filter_factory=motion
        )

    def end_tracks(self) -> None:
        """Their numbers are not used again."""
        self._tracker.tracked_objects = []

    def __call__(self, views: Sequence[Prediction]) -> list[Prediction]:
        """The next frame's views, with their tracks. Those count from 1."""
        detections = [norfair.Detection(np.reshape(view.box, (2, 2))) for view in views]
        tracks = {id(track.last_detection): track.id or 0 for track in self._tracker.update(detections)}
        numbered = zip(views, (tracks[id(detection)] for detection in detections), strict=True)
        return [replace(view, detection=replace(view.detection, track=track)) for view, track in numbered]
