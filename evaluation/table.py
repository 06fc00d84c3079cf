"""Scores as the text of the thesis's Table 6.1."""

from collections.abc import Mapping

from evaluation.metrics import AZIMUTH_THRESHOLDS, ELEVATION_THRESHOLDS, AngleScores, Scores

WIDTH = 6


def format_table(rows: Mapping[str, Scores]) -> str:
    """One line for each named result, under a header."""
    name_width = max(map(len, rows))

    def line(name: str, count: str, azimuth: str, elevation: str, flips: str) -> str:
        return f"{name:<{name_width}} {count:>6} |{azimuth:<43}|{elevation:<25}| {flips:>5}".rstrip()

    lines = [
        line("", "", " azimuth: error (°) and % within", " elevation", "flips"),
        line("", "photos", _header(AZIMUTH_THRESHOLDS), _header(ELEVATION_THRESHOLDS), "%"),
    ]
    for name, row in rows.items():
        lines.append(line(name, str(row.count), _cells(row.azimuth), _cells(row.elevation), f"{row.flips:.1f}"))
    return "\n".join(lines)


def _header(thresholds: tuple[int, ...]) -> str:
    return "".join(text.rjust(WIDTH) for text in ("med", *(f"{limit}°" for limit in thresholds)))


def _cells(scores: AngleScores | None) -> str:
    if scores is None:
        return "-".rjust(WIDTH) * (1 + len(ELEVATION_THRESHOLDS))
    return "".join(f"{value:{WIDTH}.1f}" for value in (scores.median, *scores.within.values()))
