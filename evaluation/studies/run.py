"""Render, describe, measure and write up: the studies' entry point."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from evaluation.pages import check_page, embedded, write_page
from evaluation.readers import Subset, read_dataset
from evaluation.studies.claims import Finding, all_findings
from evaluation.studies.figures import plot_everything, plot_feature_space, plot_finding
from evaluation.studies.laboratory import MODERN, Laboratory, Photos
from features.describing import Describer
from features.device import Device
from features.recipe import Recipe
from predict.batch import predict_labels
from predict.prediction import Prediction
from predict.predictor import Predictor
from render.job import render_folder
from render.settings import RenderSettings
from render.sources import find_cad_files
from viewpoint.errors import SvpError
from viewpoint.running.atomic import atomic_path, sole_writer
from viewpoint.running.terminal import log

PAGE = "studies.html"
# Every method's rows are held unreduced, at a third of a megabyte for each view or photo.
MOST_ROWS = 20_000


def run_studies(
    cad: Path,
    datasets: Sequence[Path],
    folder: Path,
    grid: RenderSettings,
    network: Recipe,
    predictor: Predictor,
    most: int,
    device: str = "auto",
) -> tuple[list[Finding], int]:
    """The findings, and how many CAD files and photos had to be left out. `network` stands in for the thesis's."""
    check_page(folder / PAGE)
    sets, failures = _read_sets(datasets, most, predictor)
    if (rows := len(find_cad_files(cad)) * grid.view_count + sum(len(own.labels) for own in sets)) > MOST_ROWS:
        raise SvpError(f"that is {rows:,} views and photos, and the limit is {MOST_ROWS:,}; choose a coarser grid")
    with sole_writer(cache := folder / "features"):
        describers = [Describer(own, cache, Device.choose(device)) for own in (network, Recipe("hog"), Recipe(MODERN))]
        rendered = render_folder(cad, folder / "renders", grid)
        if not rendered.shards:
            rendered.raise_failures()
        for source, cause in rendered.failures.items():
            log.error("%s: %s", source, cause)
        lab = Laboratory(rendered.shards, sets, describers, predictor)
        findings = list(all_findings(lab))
    setting = (
        f"{len(lab.cads):,} renders of {lab.cads.max() + 1} CAD models. pool5, fc6 and fc7 are {network.backbone}'s. "
        f"Photos: {', '.join(f'{len(own.labels):,} of {own.name}' for own in sets)}."
    )
    write_page(
        folder / PAGE,
        json.dumps({"setting": setting, "findings": list(map(asdict, findings))}, indent=1, ensure_ascii=False),
        title="The thesis's studies",
        setting=setting,
        findings=[(own, embedded(plot_finding(own))) for own in findings],
        feature_map=embedded(plot_feature_space(lab)),
    )
    with atomic_path((folder / PAGE).with_suffix(".png")) as partial:
        plot_everything(lab, findings).savefig(partial, format="png", dpi=90)
    return findings, failures + len(rendered.failures)


def _read_sets(datasets: Sequence[Path], most: int, predictor: Predictor) -> tuple[list[Photos], int]:
    """A dataset with both occluded and unoccluded objects becomes two sets. Bad rows are reported and left out."""
    sets, failures = list[Photos](), 0
    for dataset in (read_dataset(path, subset=Subset.ALL) for path in datasets):
        hidden = [label for label in dataset.labels if Subset.OCCLUDED.holds(label)]
        clear = [label for label in dataset.labels if not Subset.OCCLUDED.holds(label)]
        for suffix, labels in (("", clear), (", occluded" if clear else "", hidden)):
            chosen = labels[:: max(-(-len(labels) // most), 1)]
            good = [
                label
                for label, view in predict_labels(predictor, chosen, show_progress=False)
                if isinstance(view, Prediction)
            ]
            name, failures = dataset.name + suffix, failures + len(chosen) - len(good)
            sets += [Photos(f"{name} {len(sets) + 1}" if any(own.name == name for own in sets) else name, good)] * bool(
                good
            )
    if not sets:
        raise SvpError("no photo could be read")
    return sets, failures
