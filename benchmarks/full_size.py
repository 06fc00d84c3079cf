"""The thesis's 113,400 views through `make model` and `predict`, after `make bench` has rendered them."""

import shutil
import sys
from pathlib import Path

import click
import torch
import torchvision

from benchmarks import DATASETS, assets_argument, fresh
from benchmarks.speed.rendering import FULL_GRID
from benchmarks.timing import megabytes, timed
from evaluation.readers import read_dataset
from evaluation.scoring import evaluate
from evaluation.table import format_table
from features.build import build_model
from features.pieces import split
from features.recipe import Recipe
from predict import Predictor
from render.shard import read_shards
from viewpoint.running.commands import run_command

RENDERS = FULL_GRID / "renders"

app = click.Group()


@app.command()
@assets_argument
def default(assets: Path) -> None:
    predictor = _build_and_predict(assets, FULL_GRID / "model.h5")
    print(format_table({name: evaluate(predictor, read_dataset(assets / "photos" / name)).scores for name in DATASETS}))


@app.command()
@assets_argument
def unreduced(assets: Path) -> None:
    """The 113,400 x 9,216 matrix, with random AlexNet weights. One car is encoded, and the others repeat its rows."""
    folder, shards = fresh("unreduced"), read_shards(RENDERS)
    model, first = folder / "model.h5", [shard for shard in shards if shard.header.cad == shards[0].header.cad]
    torch.save(torchvision.models.alexnet().state_dict(), weights := folder / "alexnet.pth")
    for shard in first:
        (folder / "renders").mkdir(exist_ok=True)
        shutil.copy(shard.path, folder / "renders")
    build_model(folder / "renders", model, Recipe("alexnet", weights=weights))
    for number, shard in enumerate(shards[len(first) :]):
        for piece, real in zip(split(shard), split(first[number % len(first)]), strict=True):
            [cached] = folder.glob(f"*.cache/*-{real.name}.npy")
            cached.with_name(cached.name.replace(real.name, piece.name)).hardlink_to(cached)
    predictor = _build_and_predict(assets, model, "BACKBONE=alexnet", f"ARGS=--weights {weights}")
    print(f"{predictor.model.bank.shape}: view 100 gives {predictor.predict(*next(first[0].pictures([100]))).match}")


def _build_and_predict(assets: Path, model: Path, *options: str) -> Predictor:
    print(f"make model: {timed('make', 'model', f'RENDERS={RENDERS}', f'MODEL={model}', *options)}, {megabytes(model)}")
    photo = next((assets / "photos/stanford/images").iterdir())
    print(f"python -m predict, one photo: {timed(sys.executable, '-m', 'predict', photo, '--model', model)}")
    return Predictor.load(model)


if __name__ == "__main__":
    run_command(app)
