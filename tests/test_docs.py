"""Every example in the docs runs and gives what it should, in a folder that holds the files that it names."""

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

from tests.layouts import keypoint_labels, write, write_epfl, write_kitti, write_pascal
from tests.render.shapes import AEROPLANE, CHAIR, write_obj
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
    r"CAD=\$SVP_ASSETS/cad/cars": "",
    r"\$SVP_ASSETS/photos/stanford": "labels.csv",
    r"^make demo": "make demo ARGS='--cars 1'",
    r"^make model( |$)(?!ARGS)([^#\n]*)": r"make model \2 BACKBONE=hog ",
    r"tcp://head:8786": "$$SCHEDULER",
    # These take from minutes to hours, or never end, so only their options are checked.
    r"^python -m benchmarks.*": "",
    r"^make (app|bench)\b": r"make ARGS=--help \1",
    r"^make (test|install)\b": r"make --dry-run \1",
    r"^recipe/vehicles.sh": f"bash -n {ROOT}/recipe/vehicles.sh",
    # These change the machine, or need others. tests/test_long_jobs.py runs Dask's own commands.
    r"^(sudo|source|dask) .*": "",
}
FORTY = r"\b(3[2-9]|4[0-7])\.\d"  # the hatchback's azimuth, in every photo, to within 8 degrees
# By a piece of an example, what it must print or write. The names of those files count, and every example has a line.
SHOWS = {
    "make test": r"pytest",
    "recipe/vehicles.sh": r"\A\s*\Z",  # no error of syntax
    "make app": r"Usage: .*predict\.app",
    "make bench": r"Usage: .*benchmarks\.speed",
    "make demo": r"azimuth [45]\d°.*true: 52°.*data/demo/predictions\.jpg",
    "make check": r"See data/check/orientations\.jpg",
    "make cars": r"data/more/saloon-0-000\.blend",
    "make renders": r"views of [12] CAD model",
    "make model": r"data/models/model\.h5: \d+ views",
    "make train ARGS='--minutes": r"held-out models: median azimuth error \d.*model\.samples\.jpg",
    "make train ARGS='--detector": r"it finds \d+% of them.*model\.scenes\.jpg",
    "--slim": r"dinov2-slim at 98 px.*model-trained\.h5",
    "--category chairs": r"chairs: median azimuth error.*aeroplanes: median azimuth error.*\(chairs at",
    "make reproduce": r"data/studies/studies\.html",
    "build_model(": r"data/models/vgg16\.h5",
    "render_folder(": r"data/renders/saloon-0-000\.\w+\.000\.h5",
    "train_model(": r"Validation\(azimuth=\d",
    "python -m predict car.jpg": r"^ +\d+\.\d[^\n]* car\.jpg",
    "--draw drawings": r"drawings/\w+\.(jpg|mp4)",
    "> viewpoints.csv": rf"\.jpg,[^\n]*{FORTY}",
    "--output archive.csv": rf"photos/car\.jpg,[^\n]*{FORTY}",
    "street.jpg --detect": FORTY,
    "--focal 900 --pitch 25": r'"heading": \d',
    "--camera camera.json": r'"distance": \d',
    "--format kitti": r"results/000007\.txt",
    "> keypoints.json": r"left_front_wheel",
    "--tracks": r"clip\.mp4,\d,car",
    "--boxes tracks.csv": rf"^ +{FORTY}[^\n]* track 7;",
    "views sort": r"binned/azimuth-030/car\.jpg.*sorted/front-left/car\.jpg",
    "views walk": r"front-left",
    "views relative": r"\b0\.0°",
    "views nearest": r"hatchback",
    "python -m evaluation ": r"\b100\.0\b",
    'read_dataset("kitti")': r"^100\.0 ",
    "print(view.azimuth, view.elevation, view.confidence)": rf"^{FORTY}\d* \S+ (0\.9|1\.0)",
    "predictor.stream(": rf"{FORTY}\d*\n{FORTY}.*drawn\.jpg",
    "Finder().find(": rf"car Box\([^\n]*\) {FORTY}",
    "FunctionDetector(": rf"ok, azimuth {FORTY}",
    "keypoints=True": r"\d True",
    "side_name(": r"^front-left 0\.0\d* car/",
    "view.size": r"Size\(length=[34]\.",
    "sv.LineZone": r"^0 0$",
    "Tracker(": rf"^7 {FORTY}.*\n7 {FORTY}",
}
NEEDS_SLURM = "SLURMCluster"
# tests/predict/test_exact.py runs these, on the model that it builds.
EXACT = ROOT / "docs/exact-objects.md"


def examples(page):
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.S | re.M)
    return [(language, code) for language, code in blocks if NEEDS_SLURM not in code]


def stamps(folder):
    return {(path, path.lstat().st_mtime_ns) for path in folder.rglob("*")}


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
            shutil.rmtree(tmp_path / "data/cad")
            for name, parts in (("chairs", CHAIR), ("aeroplanes", AEROPLANE)):
                (tmp_path / "data/cad" / name).mkdir(parents=True)
                write_obj(tmp_path / "data/cad" / name / "one.obj", *parts)
        case "evaluation":
            (tmp_path / "data/models").mkdir()
            shutil.copy(given("hog_model"), tmp_path / "data/models/model.h5")
            shutil.copy(given("alexnet_file"), tmp_path)
            write(tmp_path / "keypoints.json", json.dumps(keypoint_labels(given("shards")[0], 2, "car.jpg")))
        case "cluster":
            monkeypatch.setenv("SCHEDULER", given("cluster"))
    return tmp_path


@pytest.mark.parametrize("page", sorted(set(filter(examples, PAGES)) - {EXACT}), ids=lambda page: page.name)
def test_the_examples_run(page, folder):
    for language, example in examples(page):
        code = re.sub(r"(make renders ARGS=')(?=--scheduler)", r"\1--azimuth-step 1 --elevations 8 ", example)
        for pattern, replacement in SMALLER.items():
            code = re.sub(pattern, replacement, code, flags=re.M)
        if not code.strip():
            continue
        before = stamps(folder)
        command = [sys.executable, "-c", code] if language == "python" else ["bash", "-e", "-o", "pipefail", "-c", code]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, f"{code}\n{result.stderr}"
        written = [(folder / name).read_text() for name in re.findall(r"(?:>|--output|--tracks) (\w+\.\w+)", code)]
        new = sorted(str(path.relative_to(folder)) for path, _ in stamps(folder) - before)
        shown = "\n".join([result.stderr, result.stdout, *written, *new])
        patterns = [pattern for piece, pattern in SHOWS.items() if piece in example]
        assert patterns, example
        for pattern in patterns:
            assert re.search(pattern, shown, re.S | re.M), f"{code}\n{shown}"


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
