"""The studies' plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from evaluation.pages import PANEL, panel
from evaluation.studies.claims import FROZEN, Study
from evaluation.studies.testbed import MODERN, TRAINED, Testbed
from features.reduction import fit_reduction

COLOURS = {"pool5": "C0", "fc6": "C9", "fc7": "C4", "hog": "C1", MODERN: "C2", TRAINED: "C3"}
MOST_MAPPED = 3000


def plot_study(study: Study, figure: Any = None) -> Any:
    axes, positions = panel(study.title, study.across, study.measure, figure), np.arange(len(study.steps))
    for number, (method, values) in enumerate(study.rows.items()):
        style: dict[str, Any] = {"color": COLOURS[method], "label": method}
        if study.ordered:
            axes.plot(positions, np.array(values, float), marker="o", **style)
        else:
            width = 0.8 / len(study.rows)
            axes.bar(positions - 0.4 + (number + 0.5) * width, np.array(values, float), width, **style)
    axes.set_xticks(positions, map(str, study.steps), fontsize=8)
    axes.yaxis.label.set_fontsize(9)
    axes.set_ylim(0, 104)
    axes.legend(loc="lower right", ncols=2)
    return axes.figure


def plot_feature_space(testbed: Testbed, figure: Any = None) -> Any:
    """The renders on their two principal axes, with each CAD model's own mean taken away."""
    figure, methods = figure or Figure((3 * PANEL[0], PANEL[1]), layout="constrained"), ("hog", *FROZEN)
    chosen = np.random.default_rng(0).permutation(len(testbed.cads))[:MOST_MAPPED]
    for method, axes in zip(methods, figure.subplots(1, len(methods)), strict=True):
        means = np.stack(
            [testbed.bank[method][testbed.cads == cad].mean(axis=0) for cad in range(testbed.cads.max() + 1)]
        )
        rows = testbed.bank[method][chosen] - means[testbed.cads[chosen]]
        dots = axes.scatter(*fit_reduction(rows, 2) @ rows.T, 6, testbed.azimuths[chosen], cmap="hsv", vmin=0, vmax=360)
        axes.set(title=f"Renders in {method}'s space", xticks=[], yticks=[])
    figure.colorbar(dots, label="azimuth (degrees)", ticks=range(0, 361, 90))
    return figure


def plot_everything(testbed: Testbed, studies: Sequence[Study]) -> Figure:
    rows = -(-len(studies) // 3)
    sheet = Figure((3 * PANEL[0], (rows + 1) * PANEL[1]), layout="constrained")
    grid = sheet.add_gridspec(rows + 1, 3)
    for number, study in enumerate(studies):
        plot_study(study, sheet.add_subfigure(grid[number]))
    plot_feature_space(testbed, sheet.add_subfigure(grid[rows, :]))
    return sheet
