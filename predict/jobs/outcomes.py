"""Requests and what becomes of them, with each failure reported by name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, tee
from pathlib import Path

from predict.prediction import Prediction, Status
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.formats.address import Address
from viewpoint.formats.records import Annotation, Failure, Source
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.frame import Detection
from viewpoint.running.terminal import log, progress_bar

FEWEST_FOR_A_BAR = 20


@dataclass(frozen=True)
class Request:
    source: Source
    detection: Detection = field(default_factory=Detection)
    camera: Camera | None = None
    address: Address | None = None  # a stream's

    @classmethod
    def of(cls, name: str) -> "Request":
        """For a path or a stream, as a user spells it."""
        if address := Address.parse(name):
            return cls(Source(str(address), address.as_path), address=address)
        return cls(Source.at(Path(name)))


@dataclass(frozen=True)
class Result:
    source: Source
    view: Prediction | None  # None where nothing was found
    frame_azimuth: float | None = None  # in video: the encoder's own, when it last saw the object


Outcome = Result | Failure


def requests_for(labels: Iterable[Annotation | Failure]) -> list[Request | Failure]:
    return [label if isinstance(label, Failure) else Request(label.source, label.detection) for label in labels]


def predict_requests(
    predictor: Predictor, requests: Iterable[Request | Failure], top: int = 1, keypoints: bool = False
) -> Iterator[Outcome]:
    """An outcome for each, in order."""
    ahead, behind = tee(requests)
    queries = ((item.source.path, item.detection, item.camera) for item in ahead if isinstance(item, Request))
    views = predictor.stream(queries, top, keypoints)

    def outcome(item: Request | Failure) -> Outcome:
        if isinstance(item, Failure):
            return item
        if isinstance(view := next(views), SvpError):
            return Failure(item.source, str(view), item.detection)
        return Result(item.source, view)

    return map(outcome, behind)


def reported(outcomes: Iterable[Outcome], total: int | None = None, show_progress: bool = True) -> Iterator[Outcome]:
    """Pass them on, logging failures, and with a progress bar once it is clear that there are many."""
    remaining = map(_logged, outcomes)
    yield from islice(remaining, FEWEST_FOR_A_BAR)
    for following in remaining:
        with progress_bar("Predicting", total, visible=show_progress) as advance:
            advance(FEWEST_FOR_A_BAR)
            for outcome in chain([following], remaining):
                advance(1)
                yield outcome


def view_of(outcome: Outcome) -> Prediction | None:
    return outcome.view if isinstance(outcome, Result) else None


def status_of(outcome: Outcome) -> Status:
    return Status.ERROR if isinstance(outcome, Failure) else outcome.view.status if outcome.view else Status.NO_OBJECT


def accepted(outcome: Outcome) -> Prediction | None:
    return view_of(outcome) if status_of(outcome) is Status.OK else None


def _logged(outcome: Outcome) -> Outcome:
    if isinstance(outcome, Failure):
        log.error("%s", outcome)
    return outcome
