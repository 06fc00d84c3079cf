"""The shipped model, from Python and from the command line."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import fresh
from benchmarks.speed import Row, baselines
from benchmarks.timing import median_seconds, timed
from features.shipped import DIMENSIONS
from predict import Predictor
from predict.detect import Finder
from predict.detect.checkpoints import DETR
from predict.model import SHIPPED_MODEL, Model, write_model

COMMAND = (sys.executable, "-m", "predict", "--model", "shipped")
FOLDER_SIZE, BASELINE_CROPS = 5000, 192
# The kernel's own figure. A child's rusage would count this process too, which it is forked from.
PEAK = "import atexit, runpy; atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1]))"


def one_crop(assets: Path) -> Iterator[Row]:
    crops = [np.asarray(Image.open(path).convert("RGB")) for path in _stanford(assets)[:100]]
    for predictor in map(Predictor.load, (_bank_of(baselines.THESIS_BANK[0]), SHIPPED_MODEL)):
        rows = len(predictor.model.labels)
        baseline = median_seconds(partial(_next, baselines.thesis_recipe(rows), cycle(crops)), 30)
        baselines.thesis_bank.cache_clear()
        ours = median_seconds(partial(_next, predictor.predict, cycle(crops)), 400)
        yield Row(f"one decoded crop, with {rows:,} rows", baseline, ours)


def folder(assets: Path) -> Iterator[Row]:
    photos = fresh("folder")
    for number, path in zip(range(FOLDER_SIZE), cycle(_stanford(assets))):
        shutil.copy(path, photos / f"{number}.jpg")
    crops = (
        np.asarray(Image.open(path).convert("RGB").resize((224, 224))) for path in _stanford(assets)[:BASELINE_CROPS]
    )
    baseline, run = baselines.eager_dinov2(crops, baselines.THESIS_BANK[0]), timed(*COMMAND, photos, "--format", "csv")
    yield Row(f"a folder of {FOLDER_SIZE:,} crops, each", baseline, run.seconds / FOLDER_SIZE, str(run))


def cold_start(assets: Path) -> Iterator[Row]:
    """In an empty folder, so that the shipped model answers, and with compiled modules, as an install has them."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    run = partial(subprocess.run, check=True, capture_output=True, text=True, cwd=fresh("cold"), env=environment)
    photo = _stanford(assets)[0].absolute()
    report = run([sys.executable, "-c", f"{PEAK}; runpy.run_module('predict', run_name='__main__')", photo])
    peak = f"peak memory {int(report.stdout.splitlines()[2].split()[0]) / 1000:.0f} MB"
    commands = [sys.executable, "-c", "import numpy, cv2, h5py, onnxruntime"], [*COMMAND, photo]
    yield Row("a cold start", *(median_seconds(partial(run, command), 11) for command in commands), peak)


def large_jpeg(assets: Path) -> Iterator[Row]:
    """Enlarged, with a sensor's noise, so that the file is as large as a camera's."""
    noise = np.random.default_rng(0).integers(-5, 6, (6000, 8000, 1), np.int16)
    pixels = np.asarray(Image.open(_stanford(assets)[1]).resize((8000, 6000))) + noise
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path := fresh("large") / "car.jpg", quality=90)
    predict, size = Predictor.load(SHIPPED_MODEL).predict, f"{path.stat().st_size / 1e6:.0f} MB"
    yield Row(
        "a 48-megapixel JPEG",
        median_seconds(lambda: Image.open(path).load(), 7),
        median_seconds(lambda: predict(path), 7),
        size,
    )


def detection(assets: Path) -> Iterator[Row]:
    detr, finder = baselines.eager_detr(DETR), Finder(Predictor.load(SHIPPED_MODEL))
    for name, paths in (
        ("a street", sorted((assets / "photos/kitti-frames/image_2").iterdir())),
        ("one car", _stanford(assets)[:6]),
    ):
        baseline, ours = (median_seconds(partial(_each, work, paths), 1) / len(paths) for work in (detr, finder.find))
        yield Row(f"a whole photo of {name}", baseline, ours)


def _bank_of(rows: int) -> Path:
    """A model as `make model` builds it, from the shipped one's rows, as a search takes as long whatever they hold."""
    model, path = Model(SHIPPED_MODEL), fresh("bank") / "model.h5"
    description, chosen = (
        replace(model.description, estimator="bank", classes=[]),
        np.arange(rows) * len(model.bank) // rows,
    )
    bank, meshes = model.bank[chosen, :DIMENSIONS], map(model.mesh, range(len(description.cads)))
    bank /= np.linalg.norm(bank, axis=1, keepdims=True)
    write_model(path, description, model.onnx, model.reduction[:DIMENSIONS], model.labels[chosen], [bank], meshes)
    return path


def _next(work, items) -> object:
    return work(next(items))


def _each(work, items) -> list:
    return list(map(work, items))


def _stanford(assets: Path) -> list[Path]:
    return sorted((assets / "photos/stanford/images").glob("*.jpg"))
