"""Many pictures at once: finding them, and predicting them with each failure reported by name."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from predict.photo import SUFFIXES
from predict.prediction import Prediction
from predict.predictor import Predictor
from viewpoint.errors import SvpError, cause_of
from viewpoint.labels import Label
from viewpoint.terminal import log, progress_bar

Outcome = tuple[Label, Prediction | SvpError]


def find_photos(paths: Sequence[Path], leave_out: Path | None = None) -> list[Label]:
    """The files named, and the pictures at any depth in the folders named, but for the folder `leave_out`."""
    labels: list[Label] = []
    for path in paths:
        found = list(_walk(path, leave_out and leave_out.resolve())) if path.is_dir() else [Label(str(path), path)]
        labels += found or [Label(str(path), path, problem="there are no pictures in this folder")]
    return labels


def _walk(root: Path, leave_out: Path | None) -> Iterator[Label]:
    skipped = 0
    unreadable: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=unreadable.append):
        subfolders[:] = sorted(
            name for name in subfolders if not name.startswith(".") and Path(folder, name).resolve() != leave_out
        )
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() in SUFFIXES:
                yield Label(str(path), path)
            else:
                skipped += 1
    yield from (Label(error.filename, Path(error.filename), problem=cause_of(error)) for error in unreadable)
    if skipped:
        log.info("%s: skipped %d files that are not pictures", root, skipped)


def predict_labels(
    predictor: Predictor, labels: Sequence[Label], top: int = 1, keypoints: bool = False, show_progress: bool = True
) -> Iterator[Outcome]:
    """Each label with its prediction or its error, in order. Errors are also logged."""
    results = predictor.stream(((label.path, label.box) for label in labels if not label.problem), top, keypoints)
    return _reported(labels, results, show_progress)


def _reported(
    labels: Sequence[Label], results: Iterator[Prediction | SvpError], show_progress: bool
) -> Iterator[Outcome]:
    with progress_bar("Predicting", len(labels), visible=show_progress and len(labels) > 20) as advance:
        for label in labels:
            result = SvpError(label.problem) if label.problem else next(results)
            if isinstance(result, SvpError):
                log.error("%s", label.complaint(result))
            advance(1)
            yield label, result
