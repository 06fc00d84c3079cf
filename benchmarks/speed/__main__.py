"""python -m benchmarks.speed"""

from pathlib import Path

import click

from benchmarks import assets_argument
from benchmarks.speed import building, predicting, rendering, searching
from viewpoint.running.commands import run_command

# In this order, as the later ones use the renders and the model of the earlier.
PARTS = {
    "crop": predicting.one_crop,
    "folder": predicting.folder,
    "cold": predicting.cold_start,
    "large": predicting.large_jpeg,
    "detect": predicting.detection,
    "render": rendering.rendering,
    "model": building.model,
    "search": searching.search,
    "train": building.training,
}


@click.command()
@assets_argument
@click.option("--only", default="", help=f"Some of {','.join(PARTS)}.")
def speed(assets: Path, only: str) -> None:
    if unknown := set(names := only.split(",") if only else list(PARTS)) - set(PARTS):
        raise click.UsageError(f"there is no part named {min(unknown)}")
    print("| work | baseline | SVP | times as fast | |\n|---|---|---|---|---|")
    for name in names:
        for row in PARTS[name](assets):
            print(row, flush=True)


if __name__ == "__main__":
    run_command(speed)
