"""Other programs' detections in, and tracks out to the `supervision` library."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from predict.prediction import Prediction
from predict.predictor import _to_detection
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection


def to_detections(given: Any) -> list[Detection]:
    """From boxes, or `supervision`'s, which are known by their attributes. There, a track below 0 is none."""
    if not hasattr(given, "xyxy"):
        return list(map(_to_detection, given))
    columns = given.data.get("class_name", given.class_id), given.confidence, given.tracker_id
    rows = zip(
        given.xyxy.tolist(),
        *(repeat(None) if one is None else np.asarray(one).tolist() for one in columns),
        strict=False,
    )
    return [
        Detection(
            Box(*box), "" if kind is None else str(kind).lower(), score, None if track is None or track < 0 else track
        )
        for box, kind, score, track in rows
    ]


def to_supervision(views: Sequence[Prediction]) -> Any:
    """A frame's tracked views as `Detections`, with the class's name, azimuth, distance and speed among their data."""
    import supervision

    names = [view.detection.category or view.category for view in views]
    numbers = {
        name: np.array([getattr(view, name) for view in views], float) for name in ("azimuth", "distance", "speed_kmh")
    }
    return supervision.Detections(
        np.array([view.box for view in views], float).reshape(-1, 4),
        confidence=np.array([view.detection.score or view.presence for view in views], float),
        tracker_id=np.array([view.detection.track for view in views], int),
        data={"class_name": np.array(names, str), **numbers},
    )
