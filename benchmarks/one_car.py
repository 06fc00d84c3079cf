"""One car's full 7,560 views through `make model` and `predict`. Run benchmarks.rendering first."""

import shutil
import sys
import time

import numpy as np
import typer

from benchmarks import Assets, fresh
from benchmarks.rendering import FULL_GRID
from benchmarks.timing import megabytes, timed
from evaluation.dataset import read_dataset, score_outcomes
from evaluation.table import format_table
from predict import Predictor
from predict.batch import predict_labels
from predict.photo import Photo
from render.shard import read_shards
from viewpoint.terminal import run_command

app = typer.Typer(add_completion=False)


@app.command()
def one_car(assets: Assets) -> None:
    """The car is the first by name, and every fifth Stanford photo is scored."""
    (renders := fresh("one-car") / "renders").mkdir()
    shards, model = read_shards(FULL_GRID / "renders"), renders.with_name("model.h5")
    car = shards[0].header.cad
    for shard in shards:
        if shard.header.cad == car:
            shutil.copy(shard.path, renders)
    print(f"make model, {car}: {timed('make', 'model', f'RENDERS={renders}', f'MODEL={model}')}, {megabytes(model)}")

    labels = read_dataset(assets / "photos/stanford")[::5]
    print(f"python -m predict, one photo: {timed(sys.executable, '-m', 'predict', labels[0].path, '--model', model)}")
    predictor, crop, times = Predictor.load(model), Photo.load(labels[0].path).picture, []
    for _ in range(11):
        times.append(time.perf_counter())
        predictor.predict(crop)
    print(f"Predictor.predict: {1000 * np.median(np.diff(times)):.0f} ms")
    start = time.perf_counter()
    scores = score_outcomes(predict_labels(predictor, labels)).scores
    print(f"a batch of files: {1000 * (time.perf_counter() - start) / len(labels):.0f} ms each")
    print(format_table({car: scores}))


if __name__ == "__main__":
    run_command(app)
