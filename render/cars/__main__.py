"""python -m render.cars"""

from collections.abc import Sequence
from pathlib import Path

import click

from render.cars.design import STYLES, VARIANTS
from render.cars.two_wheelers import TWO_WHEELERS
from viewpoint.running.commands import run_command
from viewpoint.running.terminal import log


@click.command()
@click.argument("folder", type=Path, default=Path("data/cad"), help="The folder for the .blend files.")
@click.option("--count", type=click.IntRange(1, 100000), default=14, help="How many vehicles.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Another seed gives another fleet.")
@click.option(
    "--style",
    type=click.Choice([*STYLES, *VARIANTS, *TWO_WHEELERS], case_sensitive=False),
    multiple=True,
    help="These take turns. By default, the first nine do.",
)
def cars(folder: Path, count: int, seed: int, style: Sequence[str]) -> None:
    """Generate cars, vans, buses, lorries and two-wheelers. Existing files are kept."""
    from render.cars.fleet import generate_fleet

    log.info("%d generated vehicles in %s", len(generate_fleet(folder, count, seed, style)), folder)


def main() -> None:
    run_command(cars, extra="render")


if __name__ == "__main__":
    main()
