"""Render, describe, measure and write up: the studies' entry point."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from evaluation.pages import check_page, embedded, write_page
from evaluation.readers import Subset, read_dataset
from evaluation.studies.claims import Study, all_studies
from evaluation.studies.figures import plot_everything, plot_feature_space, plot_study
from evaluation.studies.testbed import MODERN, Photos, Testbed
from features.describing import Describer
from features.device import Device
from features.recipe import Recipe
from predict.jobs.outcomes import predict_requests, reported, requests_for, view_of
from predict.predictor import Predictor
from render.job import render_folder
from render.settings import RenderSettings
from render.sources import find_cad_files
from viewpoint.errors import SvpError
from viewpoint.running.atomic import sole_writer
from viewpoint.running.outputs import Outputs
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
) -> tuple[list[Study], int]:
    """The studies, and how many CAD files and photos had to be left out. `network` stands in for the thesis's."""
    check_page(folder / PAGE)
    sets, failures = _read_sets(datasets, most, predictor)
    if (rows := len(find_cad_files(cad)) * grid.view_count + sum(len(photos.labels) for photos in sets)) > MOST_ROWS:
        raise SvpError(f"that is {rows:,} views and photos, and the limit is {MOST_ROWS:,}; choose a coarser grid")
    with sole_writer(cache := folder / "features"):
        describers = [Describer(one, cache, Device.choose(device)) for one in (network, Recipe("hog"), Recipe(MODERN))]
        rendered = render_folder(cad, folder / "renders", grid)
        if not rendered.shards:
            rendered.raise_failures()
        for source, cause in rendered.failures.items():
            log.error("%s: %s", source, cause)
        testbed = Testbed(rendered.shards, sets, describers, predictor)
        studies = list(all_studies(testbed))
    setting = (
        f"{len(testbed.cads):,} renders of {testbed.cads.max() + 1} CAD models. "
        f"pool5, fc6 and fc7 are {network.backbone}'s. "
        f"Photos: {', '.join(f'{len(photos.labels):,} of {photos.name}' for photos in sets)}."
    )
    write_page(
        folder / PAGE,
        json.dumps({"setting": setting, "findings": list(map(asdict, studies))}, indent=1, ensure_ascii=False),
        title="The thesis's studies",
        setting=setting,
        studies=[(study, embedded(plot_study(study))) for study in studies],
        feature_map=embedded(plot_feature_space(testbed)),
    )
    with (outputs := Outputs(folder)).writing(
        outputs.claim((folder / PAGE).with_suffix(".png"), PAGE), PAGE
    ) as partial:
        plot_everything(testbed, studies).savefig(partial, format="png", dpi=90)
    return studies, failures + len(rendered.failures)


def _read_sets(datasets: Sequence[Path], most: int, predictor: Predictor) -> tuple[list[Photos], int]:
    """A dataset with both occluded and unoccluded objects becomes two sets. Bad rows are reported and left out."""
    sets, failures = list[Photos](), 0
    for dataset in (read_dataset(path, subset=Subset.ALL) for path in datasets):
        failures += len(list(reported(dataset.failures)))
        hidden = [label for label in dataset.labels if Subset.OCCLUDED.holds(label)]
        clear = [label for label in dataset.labels if not Subset.OCCLUDED.holds(label)]
        for suffix, labels in (("", clear), (", occluded" if clear else "", hidden)):
            chosen = labels[:: max(-(-len(labels) // most), 1)]
            views = map(view_of, reported(predict_requests(predictor, requests_for(chosen)), show_progress=False))
            good = [(label, view.azimuth) for label, view in zip(chosen, views, strict=True) if view]
            name, failures = dataset.name + suffix, failures + len(chosen) - len(good)
            name = f"{name} {len(sets) + 1}" if any(photos.name == name for photos in sets) else name
            if good:
                sets.append(Photos(name, [label for label, _ in good], np.array([azimuth for _, azimuth in good])))
    if not sets:
        raise SvpError("no photo could be read")
    return sets, failures
