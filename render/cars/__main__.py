"""python -m render.cars"""

from pathlib import Path

import click

from viewpoint.running.commands import run_command
from viewpoint.running.terminal import log


@click.command()
@click.argument("folder", type=Path, default=Path("data/cad"), help="The folder for the .blend files.")
@click.option("--count", type=click.IntRange(1, 100000), default=14, help="How many vehicles.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Another seed gives another fleet.")
def cars(folder: Path, count: int, seed: int) -> None:
    """Generate cars of seven styles, buses and lorries. Existing files are kept."""
    from render.cars.fleet import generate_fleet

    log.info("%d generated vehicles in %s", len(generate_fleet(folder, count, seed)), folder)


def main() -> None:
    run_command(cars, extra="render")


if __name__ == "__main__":
    main()
