"""One HTML page of a dataset's results, and the same figures as JSON."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from evaluation.glossary import SECTIONS, Section
from evaluation.pages import check_page, embedded, write_page
from evaluation.plots import Results, report_plots
from evaluation.scoring import Evaluation
from evaluation.table import count_with_elevation, figure_cells, short_names, to_json
from predict.draw.close_up import CloseUp
from predict.model import SHIPPED_MODEL, Model
from viewpoint.errors import SvpError
from viewpoint.formats.photo import read_photo

PAGE, WORST_SHOWN, CASE_SIZE = "report.html", 12, (480, 320)


def check_folder(folder: Path) -> None:
    check_page(folder / PAGE)


def write_report(folder: Path, dataset: str, results: Results, models: Mapping[str, Model]) -> Path:
    """A result with no model of its own is drawn with one of the shipped model's cars."""
    write_page(
        folder / PAGE,
        to_json(dataset, results),
        title=f"Viewpoints on {dataset}",
        results=[
            {"name": name, "short": short, "coverage": _coverage(result), "failures": result.failures}
            for (name, result), short in zip(results.items(), short_names(list(results)), strict=True)
        ],
        sections=list(_sections(results)),
        plots=[(axes.get_title(), embedded(axes.figure)) for axes in report_plots(results)],
        worst={
            name: list(_worst(result, models.get(name) or Model(SHIPPED_MODEL))) for name, result in results.items()
        },
    )
    return folder / PAGE


def _coverage(result: Evaluation) -> str:
    count, failures = result.scores.count, result.failures
    if result.labelled:
        found = f"{count:,} of {len(result.labelled):,} labelled objects were found."
        return found + f" {failures:,} rows or photos could not be read, and are left out." * bool(failures)
    if failures:
        return f"{failures:,} of {count + failures:,} rows failed, and are left out of every figure."
    return f"Every row was scored: {count:,}."


def _sections(results: Results) -> Iterator[dict[str, Any]]:
    """Those that have figures, each with how many objects they rest on."""
    cells = figure_cells(results)
    for section in SECTIONS:
        if figures := {name: row for name, row in cells.items() if name.startswith(section.prefixes)}:
            counts = [_basis(result, section) for result in results.values()]
            yield {"title": section.title, "meaning": section.meaning, "counts": counts, "figures": figures}


def _basis(result: Evaluation, section: Section) -> str:
    if section.basis == "labels":
        return f"{len(result.labelled):,}"
    count = count_with_elevation(result) if section.basis == "elevations" else result.scores.count
    total = len(result.labelled) or result.scores.count + result.failures
    return f"{count:,}" if count == total else f"{count:,} of {total:,}"


def _worst(result: Evaluation, model: Model) -> Iterator[tuple[str, str, str]]:
    for row in np.argsort(-result.errors.azimuth, kind="stable")[:WORST_SHOWN]:
        truth, guess = result.pairs[row]
        try:
            photo = read_photo(truth.source.path)
            close_up = CloseUp.of(photo, photo.checked_box(guess.detection.box or truth.detection.box), CASE_SIZE)
        except SvpError:  # a file of answers can be scored without the photos
            continue
        picture = Image.fromarray(close_up.drawn(model, guess.cad or model.description.cads[0].name, guess.viewpoint))
        sure = "" if guess.confidence is None else f", confidence {guess.confidence:.2f}"
        caption = f"answered {guess.viewpoint.azimuth:.0f}°, labelled {result.errors.true[row]:.0f}°{sure}"
        yield embedded(picture), truth.source.name, caption
