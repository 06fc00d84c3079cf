"""Fixtures made once a run by the real stages: generated cars, their renders, and models."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
import torchvision
from hypothesis import settings
from PIL import Image

from features.build import build_model
from features.recipe import Recipe
from predict import Predictor
from predict.model import SHIPPED_MODEL
from render.cars.fleet import generate_fleet
from render.job import render_folder
from render.settings import RenderSettings
from render.worker import blender_python
from viewpoint.geometry.boxes import Box

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# `make test` hands these down, and the tests run `make` as a user would.
for name in ("MAKEFLAGS", "MAKELEVEL", "ARGS"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def assets():
    if not os.environ.get("SVP_ASSETS"):
        pytest.skip("SVP_ASSETS does not name a folder of CAD models and real photos")
    return Path(os.environ["SVP_ASSETS"])


@pytest.fixture(scope="session")
def command():
    """Runs `python -m MODULE ...`, and checks that no traceback comes of it."""

    def run(*arguments, **options):
        result = subprocess.run([sys.executable, "-m", *map(str, arguments)], capture_output=True, text=True, **options)
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    subprocess.run([blender_python(), Path(__file__).with_name("scenes.py"), folder], check=True, capture_output=True)
    return folder


@pytest.fixture(scope="session")
def cars(tmp_path_factory):
    """A saloon and a hatchback."""
    return generate_fleet(tmp_path_factory.mktemp("cars"), count=2)


@pytest.fixture(scope="session")
def shards(cars, tmp_path_factory):
    grid = RenderSettings(azimuth_step=20, elevations=(4.0, 20.0))
    report = render_folder(cars[0].parent, tmp_path_factory.mktemp("renders"), grid)
    report.raise_failures()
    return report.shards


@pytest.fixture(scope="session")
def random_shards(cars, tmp_path_factory):
    """Both cars in each of the folders low and tall."""
    cad = tmp_path_factory.mktemp("classes")
    for name in ("low", "tall"):
        shutil.copytree(cars[0].parent, cad / name)
    report = render_folder(cad, tmp_path_factory.mktemp("random"), RenderSettings.random(24, orient_with="none"))
    report.raise_failures()
    return report.shards


@pytest.fixture(scope="session")
def renders(shards):
    return shards[0].path.parent


@pytest.fixture(scope="session")
def hog_model(renders, tmp_path_factory):
    """Quick to build and to run."""
    build_model(renders, path := tmp_path_factory.mktemp("hog") / "model.h5", Recipe("hog"))
    return path


@pytest.fixture(scope="session")
def default_model(renders, tmp_path_factory):
    build_model(renders, path := tmp_path_factory.mktemp("default") / "model.h5")
    return path


@pytest.fixture(scope="session")
def dinov2_model(renders, tmp_path_factory):
    build_model(renders, path := tmp_path_factory.mktemp("dinov2") / "model.h5", Recipe("dinov2"))
    return path


@pytest.fixture(scope="session")
def alexnet_file(tmp_path_factory):
    """Untrained, in the layout of torchvision's download."""
    torch.manual_seed(0)
    torch.save(torchvision.models.alexnet().state_dict(), path := tmp_path_factory.mktemp("weights") / "alexnet.pth")
    return path


@pytest.fixture(scope="session")
def predictor(hog_model):
    return Predictor.load(hog_model)


@pytest.fixture(scope="session")
def photo(shards):
    """A tight RGB crop of the hatchback from azimuth 40, elevation 4."""
    [(picture, box)] = shards[0].pictures([2])
    return picture.crop(box).convert("RGB")


@pytest.fixture(scope="session")
def street(shards):
    """A road with a small saloon on the left and that hatchback on the right, and the hatchback's box."""
    picture = Image.new("RGB", (1000, 400), (190, 210, 235))
    picture.paste((95, 95, 95), (0, 190, 1000, 400))
    for shard, row, place, shrink in ((shards[1], 8, (120, 170), 2), (shards[0], 2, (520, 160), 1)):
        [(image, mask)] = shard.layers([row])
        picture.paste(Image.fromarray(image).reduce(shrink), place, Image.fromarray(mask).reduce(shrink))
    return picture, Box(*shards[0].boxes[2].tolist()).shifted(520, 160)


@pytest.fixture(scope="session")
def finder():
    from predict.detect import Finder

    return Finder(Predictor.load(SHIPPED_MODEL))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def cluster(tmp_path):
    """A Dask scheduler's address, and its two workers, on loopback."""
    shared = ("--scheduler-file", file := tmp_path / "scheduler.json", "--host", "127.0.0.1", "--no-dashboard")
    roles = [("scheduler", "--port", "0"), *[("worker", "--nthreads", "1", "--no-nanny")] * 2]
    commands = ([sys.executable, "-m", "dask", *role, *shared, "--dashboard-address", "127.0.0.1:0"] for role in roles)
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    while processes[0].poll() is None and not (file.exists() and file.read_text().endswith("}")):
        time.sleep(0.01)
    yield json.loads(file.read_text())["address"]
    for process in processes:
        process.kill()
        process.wait()
