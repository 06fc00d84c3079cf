"""A report's plots. Each shows all the results side by side."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evaluation.metrics import CONFIDENCE_BINS, confidence_bins, percentage
from evaluation.pages import panel
from evaluation.scoring import Evaluation
from evaluation.table import short_names
from predict.estimate.posterior import TOLERANCE
from viewpoint.geometry.angles import azimuth_bin

Results = Mapping[str, Evaluation]
SIZE_EDGES = (25, 40, 60, 100, 200)  # pixels
SIZE_NAMES = ("<25", "25-40", "40-60", "60-100", "100-200", "200+")
AZIMUTH_BINS, MOST_LEVELS = 12, 8
WRONG = f"% over {TOLERANCE}° off"
NO_DATA: dict[str, Any] = {"rotation": 90, "ha": "center", "va": "bottom", "color": "grey", "fontsize": 8}


def report_plots(results: Results) -> Iterator[Axes]:
    """Those for which there are labels."""
    levels = sorted({label.occluded for result in results.values() for label, _ in result.pairs} - {""})[:MOST_LEVELS]
    centres = [f"{360 * number // AZIMUTH_BINS}" for number in range(AZIMUTH_BINS)]
    plots = [
        _accuracy(results, "azimuth", 180),
        _accuracy(results, "elevation", 30),
        _accuracy(results, "geodesic", 90),
        _wrong_by(results, "box size", "shorter side (pixels)", SIZE_NAMES, _size_bins),
        _wrong_by(results, "occlusion", "level, as labelled", levels, lambda result: _level_numbers(result, levels)),
        _wrong_by(
            results, "true azimuth", "degrees", centres, lambda result: azimuth_bin(result.errors.true, AZIMUTH_BINS)
        ),
        _calibration(results),
    ]
    for axes in plots:
        if axes.get_legend_handles_labels()[0]:
            axes.figure.legend(loc="outside lower center", ncols=2, frameon=False)  # where it hides no bar
            yield axes


def _accuracy(results: Results, angle: str, widest: int) -> Axes:
    axes = panel(f"{angle.capitalize()} accuracy", "θ (degrees)", "% within θ")
    limits = np.linspace(0, widest, 361)
    for colour, name, result in _named(results):
        if len(errors := np.sort((known := getattr(result.errors, angle))[~np.isnan(known)])):
            axes.plot(limits, 100 * np.searchsorted(errors, limits, "right") / len(errors), colour, label=name)
    axes.set(xlim=(0, widest), ylim=(0, 101), xticks=np.linspace(0, widest, 7))
    return axes


def _wrong_by(
    results: Results, title: str, across: str, names: Sequence[str], bins: Callable[[Evaluation], np.ndarray]
) -> Axes:
    axes, width, counts = (
        panel(f"Errors by {title}", f"{across}, with the number of objects", WRONG),
        0.8 / len(results),
        np.zeros(len(names), int),
    )
    for number, (colour, name, result) in enumerate(_named(results)):
        members, wrong = bins(result) == np.arange(len(names))[:, None], result.errors.azimuth > TOLERANCE
        positions, filled = np.arange(len(names)) - 0.4 + (number + 0.5) * width, members.any(axis=1)
        if filled.any():
            heights = [percentage(wrong[rows]) for rows in members[filled]]
            bars = axes.bar(positions[filled], heights, width, color=colour, label=name)
            # Neither a bar of no height nor a missing one shows, so each is named.
            axes.bar_label(bars, ["" if height else "0" for height in heights], color=colour, fontsize=8)
            counts = np.maximum(counts, members.sum(axis=1))
    for place in np.flatnonzero(counts == 0).tolist():
        axes.annotate("no data", (place, 0), (0, 4), textcoords="offset points", **NO_DATA)
    axes.set_xticks(
        range(len(names)), [f"{name[:12]}\n({count})" for name, count in zip(names, counts, strict=True)], fontsize=7
    )
    axes.set_xlim(-0.6, len(names) - 0.4)
    axes.set_ylim(0, max(axes.get_ylim()[1], 5))
    return axes


def _calibration(results: Results) -> Axes:
    axes = panel("Calibration", "confidence (%); a dot's area shows its count", f"% within {TOLERANCE}°")
    axes.plot([0, 100], [0, 100], ":", color="grey")
    for colour, name, result in _named(results):
        if not np.isnan(confidences := result.errors.confidence).any():
            bins = [rows for rows in confidence_bins(confidences) == np.arange(CONFIDENCE_BINS)[:, None] if rows.any()]
            points = [
                (percentage(confidences[rows]), percentage(result.errors.azimuth[rows] <= TOLERANCE)) for rows in bins
            ]
            across, up = np.transpose(points)
            axes.scatter(across, up, [6 + 200 * rows.mean() for rows in bins], colour, alpha=0.7, label=name)
    return axes


def _size_bins(result: Evaluation) -> np.ndarray:
    boxes = (label.detection.box or guess.detection.box for label, guess in result.pairs)
    return np.array([np.searchsorted(SIZE_EDGES, min(box.width, box.height), "right") if box else -1 for box in boxes])


def _level_numbers(result: Evaluation, levels: list[str]) -> np.ndarray:
    return np.array([levels.index(label.occluded) if label.occluded in levels else -1 for label, _ in result.pairs])


def _named(results: Results) -> Iterator[tuple[str, str, Evaluation]]:
    # The space keeps a name that starts with an underscore in the legend.
    named = zip(short_names(list(results)), results.values(), strict=True)
    return ((f"C{number}", f" {name}", result) for number, (name, result) in enumerate(named))
