"""Plain `make renders` on 15 of the shared cars, which is the thesis's 113,400 views, beside a plain Cycles loop."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import WORK, fresh
from benchmarks.speed import Row
from benchmarks.timing import megabytes, timed
from render.shard import read_shards
from render.worker import blender_python

CARS = 15
CYCLES_VIEWS = 12
FULL_GRID = WORK / "full-grid"


def rendering(assets: Path) -> Iterator[Row]:
    """The cars are taken at even steps through the alphabet."""
    cad = fresh(f"{FULL_GRID.name}/cad")
    fresh(f"{FULL_GRID.name}/renders")
    shared = sorted((assets / "cad/cars").glob("*.blend"))
    cars = [shutil.copy(shared[index], cad) for index in np.linspace(0, len(shared) - 1, CARS).round().astype(int)]
    baseline = np.mean([_plain_cycles(car) for car in cars])
    run = timed("make", "renders", f"CAD={cad}", f"RENDERS={FULL_GRID / 'renders'}")
    shards = read_shards(FULL_GRID / "renders")
    views = sum(shard.header.view_count for shard in shards)
    yield Row(
        "rendering, a view",
        baseline,
        run.seconds / views,
        f"{views:,} views in {run}, {megabytes(*(shard.path for shard in shards))}",
    )


def _plain_cycles(car: str) -> float:
    command = [blender_python(), "-m", "benchmarks.speed.plain_cycles", car, str(CYCLES_VIEWS)]
    return float(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()[-1])
