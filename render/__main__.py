"""python -m render"""

from pathlib import Path
from typing import Annotated

import typer

from render.settings import Engine, RenderSettings, parse_elevations, parse_size
from viewpoint.terminal import log, run_command

app = typer.Typer(add_completion=False)


@app.command()
def render(
    cad: Annotated[Path, typer.Argument(help="A folder of .blend files: Z up, nose to -Y.")] = Path("data/cad"),
    renders: Annotated[Path, typer.Argument(help="The folder for the shards.")] = Path("data/renders"),
    azimuth_step: Annotated[float, typer.Option(help="Degrees between views.")] = RenderSettings.azimuth_step,
    elevations: Annotated[str, typer.Option(help="Degrees, as FIRST:LAST:STEP or a list.")] = "2:22:1",
    size: Annotated[str, typer.Option(help="WIDTHxHEIGHT in pixels.")] = "{}x{}".format(*RenderSettings.size),
    distance: Annotated[float, typer.Option(help="Of the camera, in object diagonals.")] = RenderSettings.distance,
    colour: Annotated[bool, typer.Option("--colour", "--color", help="Colour instead of grey.")] = False,
    engine: Annotated[Engine, typer.Option(case_sensitive=False)] = RenderSettings.engine,
    samples: Annotated[int, typer.Option(help="Cycles samples a pixel.")] = RenderSettings.samples,
    workers: Annotated[int | None, typer.Option(min=1, help="Blender processes.", show_default="one a core")] = None,
) -> None:
    """Render CAD models from a grid of viewpoints to HDF5. A rerun does only what is missing or stale."""
    from render.contact_sheet import NAME
    from render.job import render_folder

    grid = azimuth_step, parse_elevations(elevations)
    report = render_folder(
        cad, renders, RenderSettings(*grid, parse_size(size), distance, colour, engine, samples), workers
    )
    if report.shards:
        total = sum(shard.header.view_count for shard in report.shards)
        models = len({shard.header.cad for shard in report.shards})
        log.info(f"{total:,} views of {models} CAD models, {report.views_rendered:,} new. See {renders / NAME}.jpg")
    report.raise_failures()


def main() -> None:
    run_command(app, extra="render")


if __name__ == "__main__":
    main()
