"""The thesis's 113,400 views through `make model` and `predict`, after `make bench` has rendered them."""

import sys
from typing import Annotated

import torch
import torchvision
import typer

from benchmarks import DATASETS, Assets, fresh
from benchmarks.speed.rendering import FULL_GRID
from benchmarks.timing import megabytes, timed
from evaluation.readers import read_dataset
from evaluation.scoring import evaluate
from evaluation.table import format_table
from predict import Predictor
from render.shard import read_shards
from viewpoint.terminal import run_command

app = typer.Typer(add_completion=False)


@app.command()
def full_size(
    assets: Assets, unreduced: Annotated[bool, typer.Option(help="The 113,400 x 9,216 matrix instead.")] = False
) -> None:
    """The unreduced matrix is made with random AlexNet weights, so it is checked on a render and not scored."""
    model, options, photo = FULL_GRID / "model.h5", [], next((assets / "photos/stanford/images").iterdir())
    if unreduced:
        model = fresh("unreduced") / "model.h5"
        torch.save(torchvision.models.alexnet().state_dict(), weights := model.with_name("alexnet.pth"))
        options = ["BACKBONE=alexnet", f"ARGS=--weights {weights}"]
    run = timed("make", "model", f"RENDERS={FULL_GRID / 'renders'}", f"MODEL={model}", *options)
    print(f"make model: {run}, {megabytes(model)}")
    print(f"python -m predict, one photo: {timed(sys.executable, '-m', 'predict', photo, '--model', model)}")
    predictor, shard = Predictor.load(model), read_shards(FULL_GRID / "renders")[-1]
    match = predictor.predict(*next(shard.pictures([100]))).match
    print(
        f"bank {predictor.model.bank.shape}; view {shard.header.first_view + 100} of {shard.header.cad} gives {match}"
    )
    if not unreduced:
        print(
            format_table(
                {name: evaluate(predictor, read_dataset(assets / "photos" / name)).scores for name in DATASETS}
            )
        )


if __name__ == "__main__":
    run_command(app)
