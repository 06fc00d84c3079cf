"""The scripts behind the figures in the docs."""

from pathlib import Path
from typing import Annotated

import typer

DATASETS = ("stanford", "kitti-visible", "kitti-occluded")
WORK = Path("data/benchmarks")
Assets = Annotated[Path, typer.Argument(envvar="SVP_ASSETS", exists=True, help="Holds cad/cars and photos/.")]
