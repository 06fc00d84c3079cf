"""What each ingredient of training buys: short runs of one budget, on the renders of recipe/vehicles.sh."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import DATASETS, WORK, Assets
from evaluation.dataset import evaluate
from evaluation.table import format_table
from features.training.run import train_model
from features.training.settings import Ingredient, TrainingSettings
from predict import Predictor
from viewpoint.terminal import run_command

VEHICLES = Path("data/vehicles")

app = typer.Typer(add_completion=False)


@app.command()
def ingredients(assets: Assets, samples: Annotated[int, typer.Option()] = 2400) -> None:
    whole = TrainingSettings(samples=samples, backgrounds=VEHICLES / "backgrounds", bank=("saloon-0-000",))
    runs = {"everything": whole} | {f"no {part}": replace(whole, without=(part,)) for part in Ingredient}
    for name, settings in runs.items():
        train_model(VEHICLES / "renders", model := WORK / f"ingredients/{name}.h5", settings)
        predictor = Predictor.load(model)
        rows = {f"{name}, {dataset}": evaluate(predictor, assets / "photos" / dataset).scores for dataset in DATASETS}
        print(format_table(rows), flush=True)


if __name__ == "__main__":
    run_command(app)
