"""From CAD files to viewpoints, with the default backbone."""

import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from evaluation.readers import Dataset, read_dataset
from evaluation.scoring import evaluate
from predict import Predictor
from render.job import render_folder
from render.settings import Engine, RenderSettings
from viewpoint.geometry.angles import angle_error

ROOT = Path(__file__).parents[1]


def predict_views(predictor, shard, rows):
    return predictor.predict_batch(*zip(*shard.pictures(rows), strict=True))


def test_label_to_render_to_prediction_returns_the_label(default_model, shards):
    rows = range(0, 36, 4)
    views = predict_views(Predictor.load(default_model, refine=False), shards[1], rows)
    assert [[view.azimuth, view.elevation] for view in views] == shards[1].read("viewpoints")[rows].tolist()
    assert [(view.match.cad, view.match.view) for view in views] == [(shards[1].header.cad, row) for row in rows]


def test_path_traced_colour_views_off_the_grid_are_recognised(default_model, cars, tmp_path):
    settings = RenderSettings(70, (12.0,), colour=True, engine=Engine.CYCLES, samples=4)
    [shard] = render_folder(cars[0], tmp_path, settings).shards
    views = predict_views(Predictor.load(default_model), shard, range(6))
    assert angle_error([view.azimuth for view in views], np.arange(6) * 70).max() < 10


@pytest.mark.parametrize(("dataset", "step"), [("stanford", 25), ("kitti-visible", 4)])
def test_two_generated_cars_already_answer_for_real_photos(default_model, assets, dataset, step):
    labels = read_dataset(assets / "photos" / dataset).labels[::step]
    result = evaluate(Predictor.load(default_model), Dataset(dataset, labels))
    assert result.failures == 0
    assert result.scores.azimuth.within[30] > 85
    assert result.scores.azimuth.median < 8


def test_the_wheel_holds_every_source_file_and_shader(tmp_path):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--no-deps", "-q", "-w", tmp_path, ROOT], check=True)
    packages = ("viewpoint", "predict", "render", "features", "evaluation")
    sources = [
        path
        for name in packages
        for path in (ROOT / name).rglob("*")
        if path.suffix in {".py", ".vert", ".frag", ".html", ".js", ".h5"}
    ]
    packed = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert {path.relative_to(ROOT).as_posix() for path in sources} <= set(packed)


def test_make_passes_paths_on_whole():
    variables = ["CAD=my cars/it's $$HOME", "RENDERS=~/my renders", "ARGS=--colour", "HOME=/home/me"]
    recipe = ["make", "-s", "renders", "PYTHON=printf '%s\\n'", *variables]
    words = subprocess.check_output(recipe, cwd=ROOT, text=True).splitlines()
    assert words == ["-m", "render", "my cars/it's $HOME", "/home/me/my renders", "--colour"]
