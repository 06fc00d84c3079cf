"""The scripts behind the figures in the docs."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

DATASETS = ("stanford", "kitti-visible", "kitti-occluded")
WORK = Path("data/benchmarks")
Assets = Annotated[Path, typer.Argument(envvar="SVP_ASSETS", exists=True, help="Holds cad/cars and photos/.")]


def fresh(name: str) -> Path:
    shutil.rmtree(folder := WORK / name, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder.absolute()


def make_blend_files(jobs: list) -> None:
    command = [sys.executable, "-m", "benchmarks.blend_files"]
    subprocess.run(command, input=json.dumps(jobs, default=str), text=True, check=True, stdout=subprocess.DEVNULL)
