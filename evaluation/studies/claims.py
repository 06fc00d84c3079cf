"""One function for each thing that the thesis claims or asks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evaluation.metrics import percentage
from evaluation.studies import damage
from evaluation.studies.testbed import MODERN, TRAINED, Damage, Photos, Testbed
from features.reduction import SAMPLE_VIEWS, fit_reduction
from predict.estimate.posterior import TOLERANCE
from predict.estimate.search import to_bank_space
from viewpoint.geometry.angles import Floats, angle_error, signed_difference

FROZEN, EVERY = ("pool5", MODERN), ("hog", "pool5", MODERN, TRAINED)
RIGHT, CLOSE = f"% within {TOLERANCE}°", 10
CAD_COUNTS, CAD_DRAWS = (1, 8, 15), 20
BASELINES, BASELINE_SLACK = (45, 90, 135, 180), 10
DIMENSIONS = (8, 16, 32, 64, 128, 256)
GRID_STEPS = (1, 2, 5, 10, 20, 30, 45, 90)
DAMAGED_STEP = 4  # ten kinds of damage are tried, on every so many photos


@dataclass(frozen=True)
class Study:
    title: str
    claim: str
    measure: str
    across: str
    steps: Sequence[object]
    rows: dict[str, list[float | None]]  # a value for each step
    ordered: bool = True  # whether the steps are amounts, to be joined by lines


def all_studies(testbed: Testbed) -> Iterator[Study]:
    first = testbed.sets[0]
    yield _by_set(testbed, "Layers", "Figure 6.1: pool5 beats fc6 and fc7.", ("pool5", "fc6", "fc7"), CLOSE)
    yield _by_set(
        testbed, "CNN against HOG", "Figure 6.10: pool5 beats HOG, and by more under occlusion.", EVERY, TOLERANCE
    )
    yield _cad_models(testbed, first)
    few = Photos(first.name, first.labels[::DAMAGED_STEP], first.predicted[::DAMAGED_STEP])
    size = "Figure 6.12: small boxes give more errors."
    yield _damaged(testbed, few, "Image size", size, "shorter side, at most (pixels)", damage.shrunk, (16, 24, 48, 448))
    yield _pairs(testbed, first)
    future = "Chapter 7 leaves this to future work."
    yield _damaged(testbed, few, "Box noise", future, "edges moved by up to (%)", damage.misboxed, (10, 20, 30))
    yield _damaged(
        testbed, few, "Simulated occlusion", future, "share of the box hidden (%)", damage.occluded, (20, 40, 60)
    )
    yield _dimensions(testbed, first, future)
    yield _grids(testbed, first)


def _right(errors: Floats, limit: float = TOLERANCE) -> float | None:
    return percentage(errors <= limit) if len(errors) else None


def _by_set(testbed: Testbed, title: str, claim: str, methods: Sequence[str], limit: int) -> Study:
    rows = {method: [_right(testbed.errors(method, photos), limit) for photos in testbed.sets] for method in methods}
    return Study(
        title, claim, f"% within {limit}°", "photos", [photos.name for photos in testbed.sets], rows, ordered=False
    )


def _cad_models(testbed: Testbed, photos: Photos) -> Study:
    total, rng = int(testbed.cads.max()) + 1, np.random.default_rng(0)
    counts, orders = (
        [count for count in CAD_COUNTS if count < total] + [total],
        [rng.permutation(total) for _ in range(CAD_DRAWS)],
    )
    rows = {
        method: [
            _right(
                np.concatenate(
                    [testbed.errors(method, photos, np.isin(testbed.cads, order[:count])) for order in orders]
                ),
                CLOSE,
            )
            for count in counts
        ]
        for method in FROZEN
    }
    claim = "Figure 6.15: accuracy rises sharply from 1 to 8 to 15 CAD models."
    return Study(
        "CAD models", claim, f"% within {CLOSE}° on {photos.name}", f"models (mean of {CAD_DRAWS} draws)", counts, rows
    )


def _damaged(
    testbed: Testbed, photos: Photos, title: str, claim: str, across: str, harm: Damage, amounts: Sequence[int]
) -> Study:
    results = [testbed.damaged_errors(EVERY, photos, harm, amount) for amount in amounts]
    rows = {method: [_right(errors[method]) for errors in results] for method in EVERY}
    return Study(title, claim, f"{RIGHT} on {len(photos.labels)} of {photos.name}", across, amounts, rows)


def _pairs(testbed: Testbed, photos: Photos) -> Study:
    first, second = np.triu_indices(len(photos.labels), 1)
    true = signed_difference(photos.azimuths[first], photos.azimuths[second])
    rows: dict[str, list[float | None]] = {}
    for method in EVERY:
        answers = testbed.answers(method, photos)
        errors = angle_error(answers[first] - answers[second], true)
        rows[method] = [_right(errors[np.abs(np.abs(true) - baseline) <= BASELINE_SLACK]) for baseline in BASELINES]
    claim = "Section 6.0.7: the relative azimuth is right for 83.0, 82.9, 79.3 and 76.5% of pairs at these baselines."
    return Study("Relative azimuth", claim, f"{RIGHT} on pairs of {photos.name}", "baseline (degrees)", BASELINES, rows)


def _dimensions(testbed: Testbed, photos: Photos, claim: str) -> Study:
    rows: dict[str, list[float | None]] = {}
    for method in FROZEN:
        bank, queries = testbed.bank[method], testbed.rows[photos.name][method]
        reduction = fit_reduction(bank[np.random.default_rng(0).permutation(len(bank))[:SAMPLE_VIEWS]], max(DIMENSIONS))
        similarities = (
            to_bank_space(queries, reduction[:n]) @ to_bank_space(bank, reduction[:n]).T for n in DIMENSIONS
        )
        errors = [angle_error(testbed.azimuths[table.argmax(axis=1)], photos.azimuths) for table in similarities]
        rows[method] = [_right(column, CLOSE) for column in (*errors, testbed.errors(method, photos))]
    return Study(
        "Fewer dimensions", claim, f"% within {CLOSE}° on {photos.name}", "dimensions", [*DIMENSIONS, "all"], rows
    )


def _grids(testbed: Testbed, photos: Photos) -> Study:
    grids = {
        step: on for step in GRID_STEPS if len(set(testbed.azimuths[on := testbed.azimuths % step == 0])) == 360 // step
    }
    rows = {method: [_right(testbed.errors(method, photos, on), CLOSE) for on in grids.values()] for method in FROZEN}
    claim = "The thesis renders every degree of azimuth."
    return Study(
        "A coarser grid", claim, f"% within {CLOSE}° on {photos.name}", "azimuth step (degrees)", list(grids), rows
    )
