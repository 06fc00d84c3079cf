"""One outcome as plain values. docs/predicting.md lists the fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from predict.batch import Outcome
from predict.keypoints import Keypoint
from predict.prediction import Prediction, Status
from predict.search import Match
from viewpoint.formats.kitti import azimuth_to_alpha
from viewpoint.geometry.boxes import Box

Record = dict[str, Any]
ANSWER_FIELDS = ("azimuth", "elevation", "tilt", "confidence", "status", "elevation_at_edge")
FIELDS = ("image", *Box._fields, *ANSWER_FIELDS, "similarity", "cad", "view", "error")
DETECTION_FIELDS, HEADING_FIELDS = ("category", "score"), ("heading", "alpha", "rotation_y")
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

    @property
    def fields(self) -> tuple[str, ...]:
        """Those that every row has."""
        return FIELDS + DETECTION_FIELDS * self.detections + VIDEO_FIELDS * self.video + HEADING_FIELDS * self.headings


def to_record(outcome: Outcome, extras: Extras) -> Record:
    label, result = outcome
    record: Record = dict.fromkeys(extras.fields) | {"image": label.image}
    if extras.detections:
        record |= {"category": label.category or None, "score": label.score and round(label.score, 4)}
    if extras.video:
        record |= {"clip": label.image, "frame": label.frame, "time": label.time and round(label.time, 3)}
        record |= {"track": label.track, "frame_azimuth": label.azimuth and round(label.azimuth, 2) % 360}
    if result is None:
        return record | {"status": Status.NO_OBJECT}
    if not isinstance(result, Prediction):
        return record | (label.box._asdict() if label.box else {}) | {"status": Status.ERROR, "error": str(result)}
    record |= result.box._asdict() | _describe(result.match) | _angles(result)
    record |= {
        "tilt": None if result.tilt is None else round(result.tilt, 2),
        "confidence": round(result.confidence, 4),
        "status": result.status,
        "elevation_at_edge": result.elevation_at_edge,
        "modes": [{"azimuth": round(at, 2) % 360, "probability": round(share, 4)} for at, share in result.modes],
        "rotation": result.rotation.round(6).tolist(),
    }
    if (heading := result.heading) is not None:
        alpha, rotation_y = (round(azimuth_to_alpha(angle), 4) for angle in (result.azimuth, heading))
        record |= {"heading": round(heading, 2) % 360, "alpha": alpha, "rotation_y": rotation_y}
    if extras.top > 1:
        record["neighbours"] = [_describe(match) for match in result.neighbours]
    if extras.distribution:
        record["distribution"] = result.distribution.round(6).tolist()
    if extras.keypoints:
        record["keypoints"] = {
            name: Keypoint(round(x, 2), round(y, 2), visible, round(score, 4))._asdict()
            for name, (x, y, visible, score) in result.keypoints.items()
        }
    return record


def _angles(view: Prediction | Match) -> Record:
    return {"azimuth": round(view.azimuth, 2) % 360, "elevation": round(view.elevation, 2)}


def _describe(match: Match) -> Record:
    return _angles(match) | {"similarity": round(match.similarity, 4), "cad": match.cad, "view": match.view}
