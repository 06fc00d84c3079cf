"""Scores as text."""

from collections.abc import Mapping

from evaluation.keypoints import KeypointScore
from evaluation.metrics import AZIMUTH_THRESHOLDS, ELEVATION_THRESHOLDS, AngleScores, Scores

WIDTH = 6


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
        trust = f"{row.calibration_error:6.3f}" + ("-".rjust(WIDTH) if row.auroc is None else f"{row.auroc:6.2f}")
        lines.append(line(name, str(row.count), _cells(row.azimuth), _cells(row.elevation), f"{row.flips:.1f}", trust))
    return "\n".join(lines)


def format_keypoint_table(scores: Mapping[str, KeypointScore]) -> str:
    width = max(map(len, ["keypoint", *scores]))
    lines = (f"{name:<{width}} {own.count:>7} {own.pck:6.1f} {own.apk:6.1f}" for name, own in scores.items())
    return "\n".join([f"{'keypoint':<{width}} visible    PCK    APK", *lines])


def _header(thresholds: tuple[int, ...]) -> str:
    return "".join(text.rjust(WIDTH) for text in ("med", *(f"{limit}°" for limit in thresholds)))


def _cells(scores: AngleScores | None) -> str:
    if scores is None:
        return "-".rjust(WIDTH) * (1 + len(ELEVATION_THRESHOLDS))
    return "".join(f"{value:{WIDTH}.1f}" for value in (scores.median, *scores.within.values()))
