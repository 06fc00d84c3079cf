"""The figures that viewpoint papers print, and how far confidence can be trusted. docs/evaluation.md defines them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from predict.estimate.posterior import TOLERANCE
from viewpoint.geometry.angles import Floats, angle_error, azimuth_bin, rotation_angle, viewpoint_to_rotation

AZIMUTH_THRESHOLDS = (5, 10, 15, 20, 25, 30)
ELEVATION_THRESHOLDS = (5, 10, 15)
DIAGONAL_BINS = (4, 8, 16, 24, 36)
MODES = ("within 30°", "30° to 60°", "flipped", "mirrored", "other")
CONFIDENCE_BINS = 10


@dataclass(frozen=True)
class Errors:
    """A row for each answer. NaN marks what is not known."""

    predicted: Floats  # azimuths, as is `true`
    true: Floats
    azimuth: Floats
    elevation: Floats
    geodesic: Floats
    mode: np.ndarray  # an index into MODES
    confidence: Floats

    @classmethod
    def of(cls, predicted: ArrayLike, true: ArrayLike, confidences: ArrayLike = np.nan) -> "Errors":
        """From rows of azimuth, elevation and perhaps tilt. Where no tilt is labelled, both are taken as level."""
        guess, truth = (
            np.c_[np.array(rows, float), np.full(len(np.array(rows)), np.nan)][:, :3] for rows in (predicted, true)
        )
        guess[:, 2], truth[:, 2] = np.nan_to_num([guess[:, 2] + 0 * truth[:, 2], truth[:, 2]])
        rotations = ([viewpoint_to_rotation(*angles) for angles in rows] for rows in (guess, truth))
        # Rounded, so that an error of exactly a threshold is within it.
        azimuth, elevation, _ = angle_error(guess, truth).round(9).T
        mirrored = angle_error(guess[:, 0], 180 - truth[:, 0]).round(9) <= TOLERANCE
        kinds = [azimuth <= TOLERANCE, azimuth <= 2 * TOLERANCE, azimuth >= 180 - TOLERANCE, mirrored]
        mode, geodesic = np.select(kinds, range(4), 4), rotation_angle(*rotations).round(5)
        return cls(
            guess[:, 0], truth[:, 0], azimuth, elevation, geodesic, mode, np.array(confidences, float) + 0 * azimuth
        )

    def __getitem__(self, rows: np.ndarray) -> "Errors":
        return Errors(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class AngleScores:
    median: float  # error, in degrees
    within: dict[int, float]  # percentages, by threshold in degrees

    @classmethod
    def of(cls, errors: Floats, thresholds: tuple[int, ...]) -> "AngleScores":
        return cls(float(np.median(errors)), {limit: percentage(errors <= limit) for limit in thresholds})


@dataclass(frozen=True)
class Scores:
    """Shares are percentages. None marks what the labels or the answers cannot give."""

    count: int
    azimuth: AngleScores
    elevation: AngleScores | None  # over the photos whose elevation is labelled
    geodesic: AngleScores | None  # MedErr, and Acc pi/6
    diagonals: dict[int, float]  # by the number of bins
    tolerant_16: float
    modes: dict[str, float]
    calibration_error: float | None
    auroc: float | None

    @classmethod
    def of(cls, errors: Errors) -> "Scores":
        elevation, geodesic = (column[~np.isnan(column)] for column in (errors.elevation, errors.geodesic))
        right, confident = errors.azimuth <= TOLERANCE, not np.isnan(errors.confidence).any()
        bins_apart = (azimuth_bin(errors.predicted, 16) - azimuth_bin(errors.true, 16) + 1) % 16
        return cls(
            len(right),
            AngleScores.of(errors.azimuth, AZIMUTH_THRESHOLDS),
            AngleScores.of(elevation, ELEVATION_THRESHOLDS) if len(elevation) else None,
            AngleScores.of(geodesic, (TOLERANCE,)) if len(geodesic) else None,
            {bins: mean_diagonal(errors.predicted, errors.true, bins) for bins in DIAGONAL_BINS},
            percentage(bins_apart <= 2),
            {name: percentage(errors.mode == number) for number, name in enumerate(MODES)},
            calibration_error(errors.confidence, right) if confident else None,
            auroc(errors.confidence, right) if confident else None,
        )

    @property
    def flips(self) -> float:
        return self.modes["flipped"]

    def figures(self) -> dict[str, float]:
        """All that there are, by name."""
        named: dict[str, float | None] = {}
        for name, scores in (("azimuth", self.azimuth), ("elevation", self.elevation)):
            if scores:
                named[f"{name}, median error (°)"] = scores.median
                named |= {f"{name} within {limit}°": share for limit, share in scores.within.items()}
        if self.geodesic:
            named |= {"MedErr (°)": self.geodesic.median, "Acc π/6": self.geodesic.within[TOLERANCE]}
        named |= {f"mean diagonal, {bins} bins": share for bins, share in self.diagonals.items()}
        named |= {"16V_tol": self.tolerant_16} | {f"mode: {name}": share for name, share in self.modes.items()}
        named |= {"ECE": self.calibration_error, "AUROC": self.auroc}
        return {name: value for name, value in named.items() if value is not None}


def score(predicted: ArrayLike, true: ArrayLike, confidences: ArrayLike = np.nan) -> Scores:
    return Scores.of(Errors.of(predicted, true, confidences))


def mean_diagonal(predicted: Floats, true: Floats, bins: int) -> float:
    """Of the confusion matrix with each row scaled to sum to one. Bins with no labels are left out."""
    rows = azimuth_bin(true, bins)
    hits, counts = np.bincount(rows, azimuth_bin(predicted, bins) == rows), np.bincount(rows)
    return percentage(hits[counts > 0] / counts[counts > 0])


def calibration_error(confidences: Floats, right: np.ndarray) -> float:
    """The expected gap between confidence and the share right, over equal bins of confidence."""
    return float(np.abs(np.bincount(confidence_bins(confidences), confidences - right)).sum() / len(right))


def confidence_bins(confidences: Floats) -> np.ndarray:
    return np.clip(confidences * CONFIDENCE_BINS, 0, CONFIDENCE_BINS - 1).astype(int)


def auroc(confidences: Floats, right: np.ndarray) -> float | None:
    """The chance that a right answer has more confidence than a wrong one. A tie counts half."""
    if right.all() or not right.any():
        return None
    wrong = np.sort(confidences[~right])
    below, not_above = np.searchsorted(wrong, confidences[right]), np.searchsorted(wrong, confidences[right], "right")
    return float(np.mean(below + not_above) / 2 / len(wrong))


def percentage(flags: np.ndarray) -> float:
    return float(100 * flags.mean())


def average_precision(precision: Floats, found: ArrayLike, labelled: int) -> float:
    """PASCAL VOC's, from the precision after each detection in order of score, and whether it found an object."""
    return 100 * float(np.maximum.accumulate(precision[::-1])[::-1] @ np.array(found, float) / labelled)
