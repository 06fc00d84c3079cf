"""Many pictures at once, with each failure reported by name."""

from collections.abc import Iterable, Iterator, Sized
from itertools import chain, islice, tee

from predict.prediction import Prediction, Status
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.formats.labels import Label
from viewpoint.running.terminal import log, progress_bar

# None is a photo in which nothing was found.
Outcome = tuple[Label, Prediction | SvpError | None]
FEWEST_FOR_A_BAR = 20


def predict_labels(
    predictor: Predictor, labels: Iterable[Label], top: int = 1, keypoints: bool = False, show_progress: bool = True
) -> Iterator[Outcome]:
    """Each label with its prediction or its error, in order. Errors are also logged."""
    ahead, behind = tee(labels)
    results = predictor.stream(
        ((label.path, label.box, label.lens) for label in ahead if not label.problem), top, keypoints
    )
    outcomes = ((label, SvpError(label.problem) if label.problem else next(results)) for label in behind)
    return reported(outcomes, len(labels) if isinstance(labels, Sized) else None, show_progress)


def reported(outcomes: Iterable[Outcome], total: int | None = None, show_progress: bool = True) -> Iterator[Outcome]:
    """Pass them on, logging errors, and with a progress bar once it is clear that there are many."""
    remaining = map(_logged, outcomes)
    yield from islice(remaining, FEWEST_FOR_A_BAR)
    for following in remaining:
        with progress_bar("Predicting", total, visible=show_progress) as advance:
            advance(FEWEST_FOR_A_BAR)
            for outcome in chain([following], remaining):
                advance(1)
                yield outcome


def status_of(result: Prediction | SvpError | None) -> Status:
    return result.status if isinstance(result, Prediction) else Status.ERROR if result else Status.NO_OBJECT


def accepted(result: Prediction | SvpError | None) -> Prediction | None:
    return result if isinstance(result, Prediction) and result.status is Status.OK else None


def _logged(outcome: Outcome) -> Outcome:
    if isinstance(outcome[1], SvpError):
        log.error("%s", outcome[0].complaint(outcome[1]))
    return outcome
