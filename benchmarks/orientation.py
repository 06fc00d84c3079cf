"""Vehicles turned to random axis-aligned orientations, and how many are stood up rightly."""

from collections import Counter
from pathlib import Path

import click
import numpy as np

from benchmarks import assets_argument, fresh, make_blend_files
from benchmarks.unseen import HELD_OUT
from render.cars.fleet import generate_fleet
from render.check import check_folder
from render.import_report import ImportReport
from render.orientation import AXES, Orientation
from viewpoint.running.commands import run_command

UPRIGHT = [Orientation(up, front) for up in AXES for front in AXES if up[-1] != front[-1]]


@click.command()
@assets_argument
def orientation(assets: Path) -> None:
    """Each held-out shared vehicle is turned twice."""
    folder, rng, shared = fresh("orientation"), np.random.default_rng(1), sorted(assets.glob("cad/cars/*.blend"))
    groups = {
        "trained on": [path for path in shared if path.stem not in HELD_OUT],
        "held out": [path for path in shared if path.stem in HELD_OUT] * 2,
        "newly generated": generate_fleet(folder / "generated", 9, seed=8),
    }
    truths, jobs = {}, []
    for group, paths in groups.items():
        (folder / "cad" / group).mkdir(parents=True)
        for number, path in enumerate(paths):
            truths[name := f"{group}/{path.stem}-{number}"] = truth = UPRIGHT[rng.integers(len(UPRIGHT))]
            jobs.append([path, folder / f"cad/{name}.blend", truth.matrix.T.tolist(), 0])
    make_blend_files(jobs)
    tally = Counter()
    for header in (shard.header for shard in check_folder(folder / "cad", folder).shards):
        findings = ImportReport(**header.findings)
        right = findings.orientation == truths[header.cad]
        tally[header.cad.split("/")[0], findings.basis, "right" if right else "wrong"] += 1
    for outcome, count in sorted(tally.items()):
        print(*outcome, count, sep=", ")


if __name__ == "__main__":
    run_command(orientation)
