"""Banks of shared, generated and path-traced cars, scored on real photos. A rerun keeps finished banks."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import click

from benchmarks import DATASETS, WORK, assets_argument
from evaluation.readers import read_dataset
from evaluation.scoring import evaluate
from evaluation.table import format_table
from features.build import build_model
from features.recipe import Recipe
from predict import Predictor
from render.cars.fleet import generate_fleet
from render.job import render_folder
from render.settings import Engine, RenderSettings
from viewpoint.running.commands import run_command

GRID = RenderSettings(azimuth_step=10, elevations=(8.0,))


@click.command()
@assets_argument
@click.option("--backbone", default="shipped")
def accuracy(assets: Path, backbone: str) -> None:
    """Other backbones are measured on the shared-raster bank alone."""
    shared = assets / "cad/cars"
    banks = {"shared-raster": (shared, GRID)}
    if backbone in {"shipped", "dinov2"}:
        generate_fleet(WORK / "generated-cars")
        banks |= {
            "shared-cycles": (shared, replace(GRID, engine=Engine.CYCLES)),
            "generated-raster": (WORK / "generated-cars", GRID),
        }
    models = {name: _build(name, *source, backbone) for name, source in banks.items()}
    for dataset in DATASETS:
        photos, rows = read_dataset(assets / "photos" / dataset), {}
        for name, refine in product(models, (True, False)):
            scores = evaluate(Predictor.load(models[name], refine), photos).scores
            rows[f"{name}, {'refined' if refine else '1-NN'}"] = scores
        print(f"\n{backbone} on {dataset}\n{format_table(rows)}", flush=True)


def _build(name: str, cad: Path, settings: RenderSettings, backbone: str) -> Path:
    render_folder(cad, WORK / name, settings).raise_failures()
    build_model(WORK / name, model := WORK / f"{name}-{backbone}.h5", Recipe(backbone))
    return model


if __name__ == "__main__":
    run_command(accuracy)
