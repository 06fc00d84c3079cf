"""Plain `make renders` on 15 of the shared cars, which is the thesis's 113,400 views, beside a plain Cycles loop."""

import shutil
import subprocess
import sys

import numpy as np
import typer

from benchmarks import WORK, Assets, fresh
from benchmarks.timing import megabytes, timed
from render.shard import read_shards
from viewpoint.terminal import run_command

CARS = 15
CYCLES_VIEWS = 12
FULL_GRID = WORK / "full-grid"

app = typer.Typer(add_completion=False)


@app.command()
def rendering(assets: Assets) -> None:
    """The cars are taken at even steps through the alphabet."""
    cad = fresh(f"{FULL_GRID.name}/cad")
    fresh(f"{FULL_GRID.name}/renders")
    shared = sorted((assets / "cad/cars").glob("*.blend"))
    cars = [shutil.copy(shared[index], cad) for index in np.linspace(0, len(shared) - 1, CARS).round().astype(int)]
    baseline = np.mean([_plain_cycles(car) for car in cars])
    run = timed("make", "renders", f"CAD={cad}", f"RENDERS={FULL_GRID / 'renders'}")
    shards = read_shards(FULL_GRID / "renders")
    views = sum(shard.header.view_count for shard in shards)
    print(f"make renders: {views:,} views in {run}, {megabytes(*(shard.path for shard in shards))} on disk")
    print(f"ms a view: raster {1000 * run.seconds / views:.2f}, plain Cycles {1000 * baseline:.1f}")
    print(f"ratio: {baseline * views / run.seconds:.1f}")


def _plain_cycles(car: str) -> float:
    command = [sys.executable, "-m", "benchmarks.plain_cycles", car, str(CYCLES_VIEWS)]
    return float(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()[-1])


if __name__ == "__main__":
    run_command(app)
