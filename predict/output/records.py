"""One outcome as plain values. docs/predicting.md lists the fields."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from predict.estimate.keypoints import Keypoint
from predict.estimate.search import Match
from predict.jobs.outcomes import Outcome, Result, status_of, view_of
from predict.prediction import Prediction, Status
from viewpoint.formats.kitti import azimuth_to_alpha
from viewpoint.formats.records import Failure
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection

Record = dict[str, Any]
ANSWER_FIELDS = ("azimuth", "elevation", "tilt", "confidence", "status", "elevation_at_edge")
FIELDS = ("image", *Box._fields, *ANSWER_FIELDS, "similarity", "cad", "view", "error")
DETECTION_FIELDS, HEADING_FIELDS = ("category", "score"), ("heading", "alpha", "rotation_y")
METRE_FIELDS = ("pose", "size", "distance", "distance_spread")
VIDEO_FIELDS = ("clip", "frame", "time", "track", "frame_azimuth")


@dataclass(frozen=True)
class Extras:
    """What a row holds beyond the usual."""

    top: int = 1
    keypoints: Sequence[str] = ()
    distribution: bool = False
    detections: bool = False
    video: bool = False
    headings: bool = False
    clock: bool = False
    sizes: bool = False  # even without a camera

    @property
    def fields(self) -> tuple[str, ...]:
        """Those that every row has."""
        in_video = VIDEO_FIELDS + ("clock",) * self.clock
        with_camera = HEADING_FIELDS + METRE_FIELDS + ("speed_kmh",) * self.video
        return (
            FIELDS
            + DETECTION_FIELDS * self.detections
            + in_video * self.video
            + (with_camera if self.headings else ("size",) * self.sizes)
        )


def to_record(outcome: Outcome, extras: Extras) -> Record:
    source, view = outcome.source, view_of(outcome)
    found = outcome.detection if isinstance(outcome, Failure) else view.detection if view else Detection()
    record: Record = dict.fromkeys(extras.fields) | {"image": source.name, "status": status_of(outcome)}
    record |= found.box._asdict() if found.box and math.isfinite(sum(found.box)) else {}
    if extras.detections:
        score = round(found.score, 4) if found.score is not None and math.isfinite(found.score) else None
        record |= {"category": found.category or (view and view.category) or None, "score": score}
    if extras.video:
        before = outcome.frame_azimuth if isinstance(outcome, Result) else None
        record |= {"clip": source.name, "frame": source.frame, "time": source.time and round(source.time, 3)}
        record |= {"track": found.track, "frame_azimuth": before and round(before, 2) % 360}
    if extras.clock and source.clock:
        record["clock"] = datetime.fromtimestamp(source.clock, UTC).isoformat(timespec="milliseconds")
    if isinstance(outcome, Failure):
        return record | {"error": outcome.cause}
    if view is None:
        return record
    record |= _describe(view.match) | _angles(view)
    record |= {
        "tilt": None if view.tilt is None else round(view.tilt, 2),
        "confidence": round(view.confidence, 4),
        "elevation_at_edge": view.elevation_at_edge,
        "modes": [{"azimuth": round(at, 2) % 360, "probability": round(share, 4)} for at, share in view.modes],
        "rotation": view.rotation.round(6).tolist(),
    }
    if (heading := view.heading) is not None:
        alpha, rotation_y = (round(azimuth_to_alpha(angle), 4) for angle in (view.azimuth, heading))
        record |= {"heading": round(heading, 2) % 360, "alpha": alpha, "rotation_y": rotation_y}
    if view.pose.t is not None:
        record |= _metres(view)
    if view.size and view.status is not Status.NO_OBJECT:
        record["size"] = [round(side, 3) for side in view.size]
    if view.speed_kmh is not None:
        record["speed_kmh"] = round(view.speed_kmh, 1)
    if extras.top > 1:
        record["neighbours"] = [_describe(match) for match in view.neighbours]
    if extras.distribution:
        record["distribution"] = view.distribution.round(6).tolist()
    if extras.keypoints:
        record["keypoints"] = {
            name: Keypoint(round(x, 2), round(y, 2), visible, round(score, 4))._asdict()
            for name, (x, y, visible, score) in view.keypoints.items()
        }
    return record


def _metres(view: Prediction) -> Record:
    assert view.pose.t is not None
    return {
        "pose": {"R": view.pose.R.round(6).tolist(), "t": view.pose.t.round(6).tolist()},
        "distance": view.distance and round(view.distance, 4),
        "distance_spread": view.distance_spread and round(view.distance_spread, 3),
    }


def _angles(view: Prediction | Match) -> Record:
    return {"azimuth": round(view.azimuth, 2) % 360, "elevation": round(view.elevation, 2)}


def _describe(match: Match) -> Record:
    return _angles(match) | {"similarity": round(match.similarity, 4), "cad": match.cad, "view": match.view}
