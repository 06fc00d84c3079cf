"""BOP's errors of a pose, and their recalls. VSD is left out, as it needs depth images."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evaluation.bop_dataset import BopDataset, BopObject, Instance
from evaluation.metrics import auroc, calibration_error, percentage
from predict.exact.fitting import TOLERANCE
from viewpoint.formats.bop import BopResult
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.pose import Pose

# MSSD's are shares of the diameter, and MSPD's pixels in a picture of this width.
MSSD_LIMITS, MSPD_LIMITS, WIDTH = np.arange(1, 11) / 20, np.arange(1, 11) * 5.0, 640
ADD_LIMIT = 0.1
SYMMETRY_STEPS = 315  # no point then moves by over 1% of the diameter from one to the next


class PoseErrors(NamedTuple):
    rotation: float  # degrees
    mssd: float
    mspd: float
    add: float  # in diameters; ADD-S for a symmetric object

    @classmethod
    def of(cls, pose: Pose, truth: Instance, subject: BopObject, width: int = WIDTH) -> "PoseErrors":
        vertices, focal = subject.vertices, np.array([[truth.camera.fx], [truth.camera.fy]]) * WIDTH / width
        found, true = (np.c_[one.R, np.asarray(one.t)] for one in (pose, truth.pose))
        points = np.c_[vertices, np.ones(len(vertices))].T
        placed, surface, projection = found @ points, [], []
        for other in (true @ transform @ points for transform in subject.symmetries.transforms(SYMMETRY_STEPS)):
            surface.append(np.linalg.norm(placed - other, axis=0).max())
            with np.errstate(divide="ignore", invalid="ignore"):
                projection.append(np.hypot(*focal * (placed[:2] / placed[2] - other[:2] / other[2])).max())
        if subject.symmetries.discrete or subject.symmetries.continuous:
            from scipy.spatial import KDTree  # not in the base install

            distances = KDTree(placed.T).query((true @ points).T)[0]
        else:
            distances = np.linalg.norm(placed - true @ points, axis=0)
        rotation = float(subject.symmetries.angle(pose.R, truth.pose.R))
        return cls(rotation, min(surface) / subject.diameter, min(projection), distances.mean() / subject.diameter)


class Scored(NamedTuple):
    """One labelled instance, which has no confidence if it was missed."""

    object: int
    rotation: float
    mssd: float  # its recall, over the limits
    mspd: float
    add: float
    confidence: float


def score_results(results: Sequence[BopResult], dataset: BopDataset, width: int) -> list[Scored]:
    """Of an object in a photo, as many answers count as there are instances, the surest first."""
    truths, answers, scored = defaultdict(list), defaultdict(list), []
    for item in dataset.instances:
        truths[item.scene, item.image, item.object].append(item)
    for result in sorted(results, key=lambda result: -result.score):
        answers[result.scene, result.image, result.object].append(result)
    for key, items in truths.items():
        kept, subject = answers[key][: len(items)], dataset.objects[key[2]]
        errors = [[PoseErrors.of(answer.pose, item, subject, width) for item in items] for answer in kept]
        rotation, mssd, mspd, add = np.reshape(errors, (len(kept), len(items), 4)).transpose(2, 0, 1)
        recalls = [
            np.mean([_matched(table, limit) >= 0 for limit in limits], axis=0)
            for table, limits in ((mssd, MSSD_LIMITS), (mspd, MSPD_LIMITS), (add, [ADD_LIMIT]))
        ]
        for column, row in enumerate(_matched(mssd, np.inf)):
            angle, confidence = (rotation[row, column], kept[row].score) if row >= 0 else (180, np.nan)
            scored.append(Scored._make((key[2], angle, *(recall[column] for recall in recalls), confidence)))
    return scored


def figures(scored: Sequence[Scored]) -> dict[str, float | None]:
    _, rotation, mssd, mspd, add, confidence = np.array(scored).T
    answered = ~np.isnan(confidence)
    confidence, right = confidence[answered], rotation[answered] <= TOLERANCE
    is_probability = len(confidence) and confidence.min() >= 0 and confidence.max() <= 1
    return {
        "count": len(scored),
        "median rotation error (°)": float(np.median(rotation)),
        f"within {TOLERANCE}°": percentage(rotation <= TOLERANCE),
        "MSSD recall": percentage(mssd),
        "MSPD recall": percentage(mspd),
        "mean of MSSD and MSPD": percentage((mssd + mspd) / 2),
        "ADD(-S) recall": percentage(add),
        "ECE": calibration_error(confidence, right) if is_probability else None,
        "AUROC": auroc(confidence, right),
    }


def _matched(errors: Floats, limit: float) -> np.ndarray:
    """Each column's row, or -1. Each row in turn takes the nearest free column that is within the limit."""
    rows = np.full(errors.shape[1], -1)
    for row, distances in enumerate(errors):
        free = np.where((rows < 0) & (distances < limit), distances, np.inf)
        if np.isfinite(free.min()):
            rows[free.argmin()] = row
    return rows
