"""Run a model over a labelled dataset."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evaluation.metrics import Scores, score
from predict.batch import Outcome, predict_labels
from predict.prediction import Prediction
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.labels import Label, read_labels


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    failures: int  # rows that could not be predicted, and are left out of the scores


def read_dataset(dataset: Path | str) -> list[Label]:
    """From a labels.csv, or a folder that holds one."""
    path = Path(dataset)
    return read_labels(path / "labels.csv" if path.is_dir() else path, with_angles=True)


def evaluate(predictor: Predictor, dataset: Path | str) -> Evaluation:
    return score_outcomes(predict_labels(predictor, read_dataset(dataset)))


def score_outcomes(outcomes: Iterable[Outcome]) -> Evaluation:
    rows, failures = [], 0
    for label, result in outcomes:
        if isinstance(result, Prediction):
            rows.append((result.azimuth, result.elevation, label.azimuth, label.elevation, result.confidence))
        else:
            failures += 1
    if not rows:
        raise SvpError("no row could be predicted, so there is nothing to score")
    angles = np.array(rows, float)
    return Evaluation(score(angles[:, :2], angles[:, 2:4], angles[:, 4]), failures)
