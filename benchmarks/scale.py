"""Jobs of ten times the usual size: python -m benchmarks.scale models, triangles or rows."""

import json
import shutil
import sys
from dataclasses import asdict, replace
from pathlib import Path

import click
import h5py
import numpy as np

from benchmarks import assets_argument, fresh, make_blend_files
from benchmarks.timing import megabytes, timed
from features.build import build_model
from features.pieces import split
from features.recipe import Recipe
from render.cars.fleet import generate_fleet
from render.job import render_folder
from render.settings import RenderSettings
from render.shard import Shard
from viewpoint.running.commands import run_command

app = click.Group()


@app.command()
@assets_argument
def models(assets: Path) -> None:
    """Copies of a small car, a few views each, so that what a model leaves behind would show."""
    for count in (10, 300):
        folder = fresh("many-models")
        for number in range(count):
            shutil.copy(assets / "cad/cars/gazebo_prius.blend", folder / f"{number}.blend")
        options = "ARGS=--azimuth-step 60 --elevations 10 --orient-with none"
        print(f"{count} models: {timed('make', 'renders', f'CAD={folder}', f'RENDERS={folder}/renders', options)}")


@app.command()
def triangles() -> None:
    """One generated car, subdivided, on the full grid."""
    folder = fresh("many-triangles")
    [car] = generate_fleet(folder, 1)
    for count in (60_000, 2_000_000):
        make_blend_files([[car, source := folder / f"{count}.blend", np.eye(3).tolist(), count]])
        print(f"{count:,} triangles: {timed('make', 'renders', f'CAD={source}', f'RENDERS={folder}/{count}')}")


@app.command()
def rows() -> None:
    """1,134,000 rows. The shards are copies of one, and random rows in the cache stand in for encoding."""
    folder, rng = fresh("many-rows"), np.random.default_rng(0)
    generate_fleet(folder / "cad", 1)
    [real] = render_folder(folder / "cad", folder / "real", RenderSettings(4, size=(64, 48))).shards
    (renders := folder / "renders").mkdir()
    recipe, model = Recipe("hog", dimensions=64), folder / "model.h5"
    build_model(folder / "real", model, recipe)
    cache = model.with_name("model.h5.cache")
    key, *_, suffix = next(cache.glob(f"*{split(real)[0].name}-*.npy")).stem.split("-")
    for number in range(600):
        header = replace(real.header, cad=f"car-{number}")
        with h5py.File(path := shutil.copy(real.path, renders / f"{number}.h5"), "r+") as file:
            file.attrs["header"] = json.dumps(asdict(header))
        for piece in split(Shard(path, header)):
            np.save(cache / f"{key}-{piece.name}-{suffix}.npy", rng.normal(size=(len(piece.rows), 64)).astype("f2"))
    options = "ARGS=--dimensions 64"
    run = timed("make", "model", f"RENDERS={renders}", f"MODEL={model}", "BACKBONE=hog", options)
    print(f"make model: {run}, {megabytes(model)}")
    next(real.pictures([0]))[0].save(photo := folder / "car.png")
    print(f"python -m predict, 32 photos: {timed(sys.executable, '-m', 'predict', *[photo] * 32, '--model', model)}")


if __name__ == "__main__":
    run_command(app)
