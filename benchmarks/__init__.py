"""The scripts behind the figures in docs/benchmarks.md."""

from pathlib import Path
from typing import Annotated

import typer

WORK = Path("data/benchmarks")
Assets = Annotated[Path, typer.Argument(envvar="SVP_ASSETS", exists=True, help="Holds cad/cars and photos/.")]
