"""Scores as text."""

import json
from collections.abc import Mapping, Sequence
from pathlib import PurePath

import numpy as np

from evaluation.keypoints import KeypointScore
from evaluation.metrics import AZIMUTH_THRESHOLDS, ELEVATION_THRESHOLDS, AngleScores, Scores
from evaluation.scoring import Evaluation

WIDTH, LONGEST_NAME = 6, 28


def format_table(rows: Mapping[str, Scores]) -> str:
    """The thesis's Table 6.1, with a line for each named result."""
    name_width = max(map(len, rows))

    def line(name: str, count: str, azimuth: str, elevation: str, flips: str, trust: str) -> str:
        return f"{name:<{name_width}} {count:>6} |{azimuth:<43}|{elevation:<25}| {flips:>5} |{trust}".rstrip()

    lines = [
        line("", "", " azimuth: error (°) and % within", " elevation", "flips", " confidence"),
        line("", "photos", _header(AZIMUTH_THRESHOLDS), _header(ELEVATION_THRESHOLDS), "%", "   ECE AUROC"),
    ]
    for name, row in rows.items():
        trust = "".join(
            "-".rjust(WIDTH) if value is None else f"{value:6.{n}f}"
            for value, n in ((row.calibration_error, 3), (row.auroc, 2))
        )
        lines.append(line(name, str(row.count), _cells(row.azimuth), _cells(row.elevation), f"{row.flips:.1f}", trust))
    return "\n".join(lines)


def short_names(names: Sequence[str]) -> list[str]:
    """For legends: each file's name, or the folders that tell it from its namesakes. No two are the same."""

    def shortened(path: PurePath) -> str:
        namesakes = [set(other.parts) for other in map(PurePath, names) if other.name == path.name]
        telling = [part for part in path.parts if part not in set.intersection(*namesakes)]
        name, half = str(PurePath(*telling)) if telling else path.name, LONGEST_NAME // 2
        return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"

    short = [shortened(PurePath(name)) for name in names]
    return short if len(set(short)) == len(short) else [f"{number}: {name}" for number, name in enumerate(short, 1)]


def figure_cells(results: Mapping[str, Evaluation]) -> dict[str, list[tuple[str, str]]]:
    """For each figure, each result's value and interval."""

    def cell(result: Evaluation, name: str) -> tuple[str, str]:
        digits, ends = 3 if name in {"ECE", "AUROC"} else 1, result.intervals.get(name, ())
        if name not in result.figures:
            return "-", ""
        return f"{result.figures[name]:.{digits}f}", " to ".join(f"{end:.{digits}f}" for end in ends)

    names = dict.fromkeys(name for result in results.values() for name in result.figures)
    counts = [
        (f"{result.scores.count:,}", f"of {len(result.labelled):,}" if result.labelled else "")
        for result in results.values()
    ]
    return {"objects scored": counts} | {name: [cell(result, name) for result in results.values()] for name in names}


def count_with_elevation(result: Evaluation) -> int:
    """The objects that the figures of elevation, MedErr and Acc π/6 rest on."""
    return int(np.isfinite(result.errors.elevation).sum())


def format_figures(results: Mapping[str, Evaluation]) -> str:
    """A line for each figure, and a column for each result, with 95% intervals in brackets."""
    width = max(24, *(len(name) + 2 for name in results))
    rows = {
        name: [f"{value:>6}" + f" ({ends})" * bool(ends) for value, ends in cells]
        for name, cells in figure_cells(results).items()
    }
    lines = (
        f"{name:<30}" + "".join(cell.ljust(width) for cell in cells)
        for name, cells in ({"": list(results)} | rows).items()
    )
    return "\n".join(line.rstrip() for line in lines)


def to_json(dataset: str, results: Mapping[str, Evaluation]) -> str:
    described = {
        name: {
            "count": result.scores.count,
            "count_with_elevation": count_with_elevation(result),
            "failures": result.failures,
            "figures": result.figures,
            "intervals": result.intervals,
        }
        for name, result in results.items()
    }
    return json.dumps({"dataset": dataset, "results": described}, indent=1, ensure_ascii=False)


def format_keypoint_table(scores: Mapping[str, KeypointScore]) -> str:
    width = max(map(len, ["keypoint", *scores]))
    lines = (f"{name:<{width}} {score.count:>7} {score.pck:6.1f} {score.apk:6.1f}" for name, score in scores.items())
    return "\n".join([f"{'keypoint':<{width}} visible    PCK    APK", *lines])


def _header(thresholds: tuple[int, ...]) -> str:
    return "".join(text.rjust(WIDTH) for text in ("med", *(f"{limit}°" for limit in thresholds)))


def _cells(scores: AngleScores | None) -> str:
    if scores is None:
        return "-".rjust(WIDTH) * (1 + len(ELEVATION_THRESHOLDS))
    return "".join(f"{value:{WIDTH}.1f}" for value in (scores.median, *scores.within.values()))
