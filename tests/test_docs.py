"""Every command and example in the docs runs, in a folder that holds the files that they name."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from click import Command
from click.testing import CliRunner

from tests.layouts import write, write_epfl, write_kitti, write_pascal
from viewpoint.formats.video import writing_video

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
# The same commands, on jobs that take seconds.
SMALLER = {
    r"--random \d+": "--random 12",
    r"--azimuth-step \d+": "--azimuth-step 120",
    r"--minutes \d+|--samples \d+": "--samples 24",
    r"--count 14": "--count 1",
    r"count=7": "count=1",
    r"^make cars CAD=data/cad": "make cars CAD=data/more",
    r"azimuth_step=10": "azimuth_step=120",
    r"minutes=5": 'samples=24, size=64, backbone="resnet18"',
    r'"vgg16", layer="fc6"': '"hog"',
    r"(make train ARGS='--category)": r"\1 chairs --backbone resnet18 --size 64 --category",
    r"(make reproduce .*ARGS=')": r"\1--backbone alexnet --weights alexnet.pth --azimuth-step 90 ",
    r"CAD=\$SVP_ASSETS/cad/cars": "ARGS='--azimuth-step 120 --elevations 8'",
    r"\$SVP_ASSETS/photos/stanford": "labels.csv",
    r"^make demo": "make demo ARGS='--cars 1'",
    r"^make model( |$)(?!ARGS)([^#\n]*)": r"make model \2 BACKBONE=hog ",
    r"tcp://head:8786": "$$SCHEDULER",
    r" --device cuda": " --backbone hog",
    # These take from minutes to hours, or never end, so only their options are checked.
    r"^python -m benchmarks.*": "",
    r"^make (app|bench)\b": r"make ARGS=--help \1",
    r"^make (test|install)\b": r"make --dry-run \1",
    r"^recipe/vehicles.sh": f"bash -n {ROOT}/recipe/vehicles.sh",
    # These change the machine, or need others. tests/test_long_jobs.py runs Dask's own commands.
    r"^(sudo|source|dask) .*": "",
}
NEEDS_SLURM = "SLURMCluster"
# tests/predict/test_exact.py runs these, on the model that it builds.
EXACT = ROOT / "docs/exact-objects.md"


def examples(page):
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.S | re.M)
    return [(language, code) for language, code in blocks if NEEDS_SLURM not in code]


@pytest.fixture(scope="module")
def files(cars, renders, hog_model, photo, street, finder, tmp_path_factory):
    folder, (picture, box) = tmp_path_factory.mktemp("files"), street
    for name in ("car", "photo", "a", "b", "photos/car"):
        write(folder / f"{name}.jpg", photo)
    for name in ("street", "frames/1", "frames/2"):
        write(folder / f"{name}.jpg", picture)
    with writing_video(folder / "clip.mp4") as add:
        add(np.asarray(picture), 0)
    write(folder / "labels.csv", f"image,x1,y1,x2,y2,azimuth\nstreet.jpg,{','.join(map(str, box))},40\n")
    coco = {
        "images": [{"id": 1, "file_name": "car.jpg"}],
        "annotations": [{"image_id": 1, "bbox": [0, 0, *photo.size]}],
    }
    write(folder / "coco.json", json.dumps(coco))
    for name, layout in (("kitti", write_kitti), ("pascal", write_pascal), ("epfl", write_epfl)):
        layout(folder / name, picture, box)
    (folder / "data/cad").mkdir(parents=True)
    shutil.copy(cars[0], folder / "data/cad")
    write(
        make := folder / "bin/make", f'#!/bin/sh\nexec {shutil.which("make")} -f {ROOT}/Makefile PYTHON=python "$@"\n'
    )
    make.chmod(0o755)
    return folder


@pytest.fixture
def folder(page, files, request, tmp_path, monkeypatch):
    """With what the page takes for granted."""
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv(
        "PATH", os.pathsep.join([str(tmp_path / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    )
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    given = request.getfixturevalue
    match page.stem:
        case "models":
            shutil.copytree(
                given("renders"), tmp_path / "data/renders", ignore=lambda _, names: [given("shards")[1].path.name]
            )
        case "evaluation":
            (tmp_path / "data/models").mkdir()
            shutil.copy(given("hog_model"), tmp_path / "data/models/model.h5")
        case "keypoints":
            shutil.copy(tmp_path / "street.jpg", tmp_path / "photos")
        case "training":
            for name in ("chairs", "aeroplanes"):
                (tmp_path / "data/cad" / name).mkdir()
                shutil.copy(given("cars")[1], tmp_path / "data/cad" / name)
            (tmp_path / "data/cad" / given("cars")[0].name).unlink()
        case "studies":
            shutil.copy(given("alexnet_file"), tmp_path)
        case "cluster":
            monkeypatch.setenv("SCHEDULER", given("cluster"))
    return tmp_path


@pytest.mark.parametrize("page", sorted(set(filter(examples, PAGES)) - {EXACT}), ids=lambda page: page.name)
def test_the_examples_run(page, folder):
    for language, code in examples(page):
        code = re.sub(r"(make renders ARGS=')(?=--scheduler)", r"\1--azimuth-step 1 --elevations 8 ", code)
        for pattern, replacement in SMALLER.items():
            code = re.sub(pattern, replacement, code, flags=re.M)
        command = [sys.executable, "-c", code] if language == "python" else ["bash", "-e", "-o", "pipefail", "-c", code]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, f"{code}\n{result.stderr}"


def test_the_benchmarks_take_their_options():
    for page in PAGES:
        for module, options in re.findall(r"^python -m (benchmarks\S+)([^#\n]*)", page.read_text(), re.M):
            commands = [value for value in vars(import_module(module)).values() if isinstance(value, Command)]
            assert CliRunner().invoke(commands[0], [*options.split(), "--help"]).exit_code == 0, module


def test_the_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.is_file(), f"{page.name}: {name}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
            ], f"{page.name}: {name}#{anchor}"
