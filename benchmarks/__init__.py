"""The scripts behind the figures in the docs."""

import json
import shutil
import subprocess
from pathlib import Path

import click

from render.worker import blender_python

DATASETS = ("stanford", "kitti-visible", "kitti-occluded")
WORK = Path("data/benchmarks")
assets_argument = click.argument(
    "assets", type=click.Path(exists=True, path_type=Path), envvar="SVP_ASSETS", help="Holds cad/cars and photos/."
)


def fresh(name: str) -> Path:
    shutil.rmtree(folder := WORK / name, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder.absolute()


def make_blend_files(jobs: list) -> None:
    command = [blender_python(), "-m", "benchmarks.blend_files"]
    subprocess.run(command, input=json.dumps(jobs, default=str), text=True, check=True, stdout=subprocess.DEVNULL)
