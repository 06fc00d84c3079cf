"""A model's or a file's answers, paired with a dataset's labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from evaluation.detection import FALSE, Ranking, average_precisions, may_be
from evaluation.guesses import Guess, guess_of, read_guesses
from evaluation.intervals import Interval, bootstrap
from evaluation.metres import kitti_figures, metre_errors, metre_figures
from evaluation.metrics import Errors, Scores, percentage
from evaluation.readers import Dataset
from predict.estimate.posterior import TOLERANCE
from predict.inputs.cameras import Mounting, with_cameras
from predict.jobs.outcomes import Request, predict_requests, reported, requests_for
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.formats.records import Annotation, Failure, Source
from viewpoint.geometry.angles import Floats, angle_error
from viewpoint.geometry.vehicles import VEHICLE_CLASSES
from viewpoint.running.terminal import log

# Average precision wants the doubtful detections too.
LEAST_SCORE = 0.3
MOST_NAMED = 10


@dataclass(frozen=True)
class Evaluation:
    pairs: list[tuple[Annotation, Guess]]
    failures: int = 0  # rows that have no answer, and are left out of the scores
    # For detections, from the highest score down: each one's group, and whether it is in `pairs`.
    ranked: list[tuple[str, bool]] = field(default_factory=list)
    labelled: list[str] = field(default_factory=list)  # and the group of every label
    kitti: dict[str, float] = field(default_factory=dict)  # the object benchmark's figures

    def __post_init__(self) -> None:
        if not self.pairs:
            raise SvpError("no row could be predicted, so there is nothing to score")

    @cached_property
    def errors(self) -> Errors:
        rows = ((guess.viewpoint, label.viewpoint, guess.confidence) for label, guess in self.pairs)
        return Errors.of(*(np.array(column, float) for column in zip(*rows, strict=True)))

    @cached_property
    def scores(self) -> Scores:
        return Scores.of(self.errors)

    @cached_property
    def metres(self) -> Floats:
        return metre_errors(self.pairs)

    @cached_property
    def figures(self) -> dict[str, float]:
        precisions = self._precisions(np.arange(len(self.ranked) + len(self.labelled)))
        return self.scores.figures() | metre_figures(self.metres) | precisions | self.kitti

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        groups = [_group_of(label) for label, _ in self.pairs]
        intervals = bootstrap(
            groups, lambda rows: Scores.of(self.errors[rows]).figures() | metre_figures(self.metres[rows])
        )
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
        requests = requests_for([*dataset.labels, *dataset.failures])
        guesses = list(map(guess_of, reported(predict_requests(predictor, _seen(requests, dataset)), len(requests))))
        pairs = [(label, guess) for label, guess in zip(dataset.labels, guesses, strict=False) if guess]
        return Evaluation(pairs, guesses.count(None))
    from predict.detect import Finder, load_detector

    classes = {label.detection.category for label in dataset.labels}
    # Every vehicle is looked for where one is, or a bus would pass for a doubtful car.
    classes = classes - {"", *VEHICLE_CLASSES} | ({*VEHICLE_CLASSES} if classes & {"", *VEHICLE_CLASSES} else set())
    finder = Finder(predictor, load_detector(predictor.model, None, sorted(classes), LEAST_SCORE))
    found = list(reported(finder.stream(_seen([Request(Source.at(path)) for path in dataset.photos], dataset))))
    unread = {outcome.source.path for outcome in found if isinstance(outcome, Failure)}
    readable = replace(dataset, labels=[label for label in dataset.labels if label.source.path not in unread])
    return score_detections(list(filter(None, map(guess_of, found))), readable, len(unread))


def evaluate_file(path: Path | str, dataset: Dataset) -> Evaluation:
    """Rows with a `score` are detections. Others answer the labels: by their boxes, or else in order."""
    guesses = read_guesses(Path(path), dataset)
    if all(guess.detection.score is not None and guess.detection.box for guess in guesses):
        return score_detections(guesses, dataset)
    labels, ranking = dataset.labels, Ranking.of(guesses, dataset.labels)
    answers = {number: guesses[row] for row, number in zip(ranking.detections, ranking.objects, strict=True)}
    by_photo, missing = defaultdict[Path, list[Guess]](list), []
    for guess in guesses:
        by_photo[guess.source.path].append(guess)
    for number, label in enumerate(labels):
        if (waiting := by_photo[label.source.path]) and not (label.detection.box and waiting[0].detection.box):
            answers[number] = waiting.pop(0)
        elif number not in answers:
            missing.append(Failure(label.source, f"{path} has no answer for it"))
    for failure in dataset.failures + missing[:MOST_NAMED]:
        log.error("%s", failure)
    pairs = [(label, answers[number]) for number, label in enumerate(labels) if number in answers]
    return Evaluation(pairs, len(dataset.failures) + len(missing))


def score_detections(guesses: Sequence[Guess], dataset: Dataset, failures: int = 0) -> Evaluation:
    labels, classes = dataset.labels, {label.detection.category for label in dataset.labels}
    guesses = [guess for guess in guesses if any(may_be(guess.detection.category, name) for name in classes)]
    for failure in dataset.failures:
        log.error("%s", failure)
    if boxless := [label for label in labels if not label.detection.box]:
        raise SvpError(str(Failure(boxless[0].source, "detections can be scored only against boxes")))
    ranking = Ranking.of(guesses, labels, dataset.ignored)
    claims = [(guesses[row], number) for row, number in zip(ranking.detections, ranking.objects.tolist(), strict=True)]
    if not (pairs := [(labels[number], guess) for guess, number in claims if number != FALSE]):
        raise SvpError(f"none of the {len(guesses)} detections overlaps a labelled object by half")
    groups = [_group_of(label) for label in labels]
    of_photo = {label.source.path: group for label, group in zip(labels, groups, strict=True)}
    ranked = [
        (of_photo.get(guess.source.path, str(guess.source.path)) if n == FALSE else groups[n], n != FALSE)
        for guess, n in claims
    ]
    kitti = kitti_figures(guesses, [*labels, *dataset.ignored]) if dataset.is_kitti and "car" in classes else {}
    return Evaluation(pairs, failures + len(dataset.failures), ranked, groups, kitti)


def _seen(requests: Iterable[Request | Failure], dataset: Dataset) -> Iterable[Request | Failure]:
    """With the dataset's cameras, if it has any."""
    if dataset.camera is None:
        return requests
    file, folder = (None, dataset.camera) if dataset.is_kitti else (dataset.camera, None)
    return with_cameras(requests, file, None, folder, Mounting())


def _group_of(label: Annotation) -> str:
    return label.group or str(label.source.path)
