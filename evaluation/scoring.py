"""A model's or a file's answers, paired with a dataset's labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from evaluation.detection import FALSE, Ranking, average_precisions
from evaluation.guesses import Guess, guesses_from, read_guesses
from evaluation.intervals import Interval, bootstrap
from evaluation.metrics import Errors, Scores, percentage
from evaluation.readers import Dataset
from predict.batch import Outcome, predict_labels, reported
from predict.belief import TOLERANCE
from predict.prediction import Prediction
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.formats.labels import VEHICLES, Label
from viewpoint.geometry.angles import angle_error
from viewpoint.running.terminal import log

# Average precision wants the doubtful detections too.
LEAST_SCORE = 0.3
MOST_NAMED = 10


@dataclass(frozen=True)
class Evaluation:
    pairs: list[tuple[Label, Guess]]
    failures: int = 0  # rows that have no answer, and are left out of the scores
    # For detections, from the highest score down: each one's group, and whether it is in `pairs`.
    ranked: list[tuple[str, bool]] = field(default_factory=list)
    labelled: list[str] = field(default_factory=list)  # and the group of every label

    def __post_init__(self) -> None:
        if not self.pairs:
            raise SvpError("no row could be predicted, so there is nothing to score")

    @cached_property
    def errors(self) -> Errors:
        true, predicted = (
            [(own.azimuth, own.elevation, own.tilt) for own in side]
            for side in zip(*((label, guess.label) for label, guess in self.pairs), strict=True)
        )
        return Errors.of(
            np.array(predicted, float),
            np.array(true, float),
            np.array([guess.confidence for _, guess in self.pairs], float),
        )

    @cached_property
    def scores(self) -> Scores:
        return Scores.of(self.errors)

    @cached_property
    def figures(self) -> dict[str, float]:
        return self.scores.figures() | self._precisions(np.arange(len(self.ranked) + len(self.labelled)))

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        groups = [_group_of(label) for label, _ in self.pairs]
        intervals = bootstrap(groups, lambda rows: Scores.of(self.errors[rows]).figures())
        return intervals | (
            bootstrap([group for group, _ in self.ranked] + self.labelled, self._precisions) if self.ranked else {}
        )

    @property
    def seems_mirrored(self) -> bool:
        """Whether the labels would fit far better if their azimuth ran the other way round."""
        mirrored = percentage(angle_error(self.errors.predicted, -self.errors.true) <= TOLERANCE)
        return len(self.pairs) >= 20 and mirrored > self.scores.azimuth.within[TOLERANCE] + 25

    def _precisions(self, rows: np.ndarray) -> dict[str, float]:
        """`rows` count through the ranked detections, and on through the labels."""
        detections, found = rows[rows < len(self.ranked)], self._found
        if not (labelled := len(rows) - len(detections)):
            return {}
        return average_precisions(
            found[detections], self.errors[(found.cumsum() - 1)[detections[found[detections]]]], labelled
        )

    @cached_property
    def _found(self) -> np.ndarray:
        return np.array([found for _, found in self.ranked], bool)


def evaluate(predictor: Predictor, dataset: Dataset, detect: bool = False) -> Evaluation:
    """On the labelled boxes, or on what the detector finds."""
    if not detect:
        return score_outcomes(predict_labels(predictor, dataset.labels))
    from predict.detect import Detector, Finder

    classes = {label.category for label in dataset.labels} - {"", *VEHICLES}
    finder = Finder(predictor, Detector.load(None, sorted(classes), LEAST_SCORE))
    outcomes = list(reported(finder.stream(Label(str(path), path) for path in dataset.photos)))
    unread = {label.path for label, result in outcomes if isinstance(result, SvpError)}
    readable = replace(dataset, labels=[label for label in dataset.labels if label.path not in unread])
    return score_detections(guesses_from(outcomes), readable, len(unread))


def evaluate_file(path: Path | str, dataset: Dataset) -> Evaluation:
    """Rows with a `score` are detections. Others answer the labels: by their boxes, or else in order."""
    guesses = read_guesses(Path(path), dataset)
    if all(guess.label.score is not None and guess.label.box for guess in guesses):
        return score_detections(guesses, dataset)
    labels = _usable(dataset.labels)
    ranking = Ranking.of([guess.label for guess in guesses], labels)
    answers = {number: guesses[row] for row, number in zip(ranking.detections, ranking.objects, strict=True)}
    waiting, missing = defaultdict[Path, list[Guess]](list), 0
    for guess in guesses:
        waiting[guess.label.path].append(guess)
    for number, label in enumerate(labels):
        if (own := waiting[label.path]) and not (label.box and own[0].label.box):
            answers[number] = own.pop(0)
        elif number not in answers and (missing := missing + 1) <= MOST_NAMED:
            log.error("%s", label.complaint(f"{path} has no answer for it"))
    pairs = [(label, answers[number]) for number, label in enumerate(labels) if number in answers]
    return Evaluation(pairs, len(dataset.labels) - len(pairs))


def score_outcomes(outcomes: Iterable[Outcome]) -> Evaluation:
    answers = [(label, Guess.of(label, view)) if isinstance(view, Prediction) else None for label, view in outcomes]
    return Evaluation(list(filter(None, answers)), answers.count(None))


def score_detections(guesses: Sequence[Guess], dataset: Dataset, failures: int = 0) -> Evaluation:
    labels = _usable(dataset.labels)
    if boxless := [label for label in labels if not label.box]:
        raise SvpError(boxless[0].complaint("detections can be scored only against boxes"))
    ranking = Ranking.of([guess.label for guess in guesses], labels, dataset.ignored)
    claims = [(guesses[row], number) for row, number in zip(ranking.detections, ranking.objects.tolist(), strict=True)]
    if not (pairs := [(labels[number], guess) for guess, number in claims if number != FALSE]):
        raise SvpError(f"none of the {len(guesses)} detections overlaps a labelled object by half")
    groups = [_group_of(label) for label in labels]
    of_photo = {label.path: group for label, group in zip(labels, groups, strict=True)}
    ranked = [
        (of_photo.get(own.label.path, str(own.label.path)) if n == FALSE else groups[n], n != FALSE)
        for own, n in claims
    ]
    return Evaluation(pairs, failures + len(dataset.labels) - len(labels), ranked, groups)


def _group_of(label: Label) -> str:
    return label.group or str(label.path)


def _usable(labels: Sequence[Label]) -> list[Label]:
    for label in labels:
        if label.problem:
            log.error("%s", label.complaint(label.problem))
    return [label for label in labels if not label.problem]
