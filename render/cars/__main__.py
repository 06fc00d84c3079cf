"""python -m render.cars"""

from pathlib import Path
from typing import Annotated

import typer

from viewpoint.running.terminal import log, run_command

app = typer.Typer(add_completion=False)


@app.command()
def cars(
    folder: Annotated[Path, typer.Argument(help="The folder for the .blend files.")] = Path("data/cad"),
    count: Annotated[int, typer.Option(min=1, max=100_000, help="How many vehicles.")] = 14,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives another fleet.")] = 0,
) -> None:
    """Generate cars of seven styles, buses and lorries. Existing files are kept."""
    from render.cars.fleet import generate_fleet

    log.info("%d generated vehicles in %s", len(generate_fleet(folder, count, seed)), folder)


def main() -> None:
    run_command(app, extra="render")


if __name__ == "__main__":
    main()
