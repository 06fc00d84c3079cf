"""What each ingredient of training buys: short runs of one budget, on the renders of recipe/vehicles.sh."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks import DATASETS, WORK, assets_argument, fresh
from evaluation.readers import read_dataset
from evaluation.scoring import evaluate
from evaluation.table import format_table
from features.build import build_model
from features.recipe import Recipe
from features.training.run import train_model
from features.training.settings import Ingredient, TrainingSettings
from predict import Predictor
from render.shard import read_shards
from viewpoint.running.commands import run_command

VEHICLES = Path("data/vehicles")


@click.command()
@assets_argument
@click.option("--samples", default=4000)
def ingredients(assets: Path, samples: int) -> None:
    whole = TrainingSettings(samples=samples, backgrounds=VEHICLES / "backgrounds/photos", bank=("saloon-0-000",))
    runs = {"everything": whole} | {f"no {part}": replace(whole, without=(part,)) for part in Ingredient}
    for name, settings in runs.items():
        train_model(VEHICLES / "renders", model := WORK / f"ingredients/{name}.h5", settings)
        _score(name, model, assets)
    # Training on a sample costs about what encoding three views does.
    folder, shards = fresh("ingredients/renders"), read_shards(VEHICLES / "renders")
    for index in np.linspace(0, len(shards) - 1, 3 * samples // shards[0].header.view_count).astype(int):
        (folder / shards[index].path.name).symlink_to(shards[index].path.absolute())
    build_model(folder, model := WORK / "ingredients/frozen.h5", Recipe("dinov2", size=whole.size))
    _score("frozen bank", model, assets)


def _score(name: str, model: Path, assets: Path) -> None:
    predictor = Predictor.load(model)
    rows = {
        f"{name}, {dataset}": evaluate(predictor, read_dataset(assets / "photos" / dataset)).scores
        for dataset in DATASETS
    }
    print(format_table(rows), flush=True)


if __name__ == "__main__":
    run_command(ingredients)
