"""Chairs and aeroplanes in one model, scored on CAD models that it was not trained on."""

import shutil
from typing import Annotated

import typer

from benchmarks import WORK, Assets
from features.calibration import run_trials
from features.synthesis.catalogue import Catalogue
from features.synthesis.samples import Mix, Synthesiser
from features.training.run import train_model
from features.training.settings import Ingredient, TrainingSettings
from features.training.split import split_shards
from features.training.validation import Validation
from predict import Predictor
from render.job import render_folder
from render.settings import RenderSettings
from render.shard import panorama_paths
from viewpoint.terminal import run_command

FOLDER = WORK / "classes"
CLASSES = ("chairs", "aeroplanes")
HELD_OUT = ("chair_oak", "chair_plastic", "boeing_737", "piper_cub")
IN_FULL_VIEW = Mix(empty=0, close_ups=0, overturned=0, occluded=0, tilted=False)

app = typer.Typer(add_completion=False)


@app.command()
def classes(assets: Assets, samples: Annotated[int, typer.Option()] = 9000) -> None:
    for name in CLASSES:
        shutil.copytree(assets / "cad" / name, FOLDER / "cad" / name, dirs_exist_ok=True)
    renders, model = FOLDER / "renders", FOLDER / "model.h5"
    shards = render_folder(FOLDER / "cad", renders, RenderSettings.random(300, orient_with="none")).shards
    settings = TrainingSettings(samples=samples, categories=CLASSES, hold_out=HELD_OUT, without=(Ingredient.OCCLUDERS,))
    train_model(renders, model, settings)
    for split in split_shards(shards, settings):
        predictor = Predictor.load(model, category=split.category)
        crop = predictor.model.description.crop
        photos = Synthesiser(Catalogue(split.held_out), crop, panorama_paths(renders), IN_FULL_VIEW)
        print(f"{split.category}: {Validation.of(run_trials(predictor, photos, 400))}")


if __name__ == "__main__":
    run_command(app)
