"""python -m render"""

from pathlib import Path
from typing import Annotated, Any

import typer

from render.settings import Engine, RenderSettings, parse_elevations, parse_size
from viewpoint.running.terminal import log, run_command

CadArgument = Annotated[Path, typer.Argument(help="A folder of CAD files, or one file.")]
OrientOption = Annotated[str, typer.Option(help="What finds up and front: vehicles, none, or a model file.")]
SchedulerOption = Annotated[str | None, typer.Option(help="Run on the Dask scheduler at this address.")]
WorkersOption = Annotated[int | None, typer.Option(min=1, help="Blender processes.", show_default="one a core")]

app = typer.Typer(add_completion=False)


@app.command()
def render(
    cad: CadArgument = Path("data/cad"),
    renders: Annotated[Path, typer.Argument(help="The folder for the shards.")] = Path("data/renders"),
    random: Annotated[int, typer.Option(help="This many random views a model, to train on, and no grid.")] = 0,
    seed: Annotated[int, typer.Option(help="Of the random views.")] = 0,
    azimuth_step: Annotated[float | None, typer.Option(help="Degrees between views.", show_default="1")] = None,
    elevations: Annotated[
        str | None, typer.Option(help="Degrees, as FIRST:LAST:STEP or a list.", show_default="2:22:1; random: -10:75")
    ] = None,
    size: Annotated[str, typer.Option(help="WIDTHxHEIGHT in pixels.")] = "{}x{}".format(*RenderSettings.size),
    distance: Annotated[float | None, typer.Option(help="Of the camera, in diagonals.", show_default="1.5")] = None,
    colour: Annotated[
        bool | None, typer.Option("--colour/--grey", "--color/--gray", show_default="grey; random: colour")
    ] = None,
    engine: Annotated[Engine, typer.Option(case_sensitive=False)] = RenderSettings.engine,
    samples: Annotated[int, typer.Option(help="Cycles samples a pixel.")] = RenderSettings.samples,
    orient_with: OrientOption = RenderSettings.orient_with,
    scheduler: SchedulerOption = None,
    workers: WorkersOption = None,
) -> None:
    """Render CAD models to HDF5, on a grid or at random. A rerun does only what is missing or stale."""
    from render.job import render_folder

    if random and (azimuth_step, distance) != (None, None):
        raise typer.BadParameter("--random chooses each view's azimuth and distance, so leave those options out")
    optional = {"azimuth_step": azimuth_step, "distance": distance, "colour": colour}
    given: dict[str, Any] = {name: value for name, value in optional.items() if value is not None}
    given |= {"size": parse_size(size), "engine": engine, "samples": samples, "orient_with": orient_with}
    if elevations is not None:
        given["elevations"] = parse_elevations(elevations)
    settings = RenderSettings.random(random, seed=seed, **given) if random else RenderSettings(**given)
    report = render_folder(cad, renders, settings, workers, scheduler)
    if report.shards:
        total = sum(shard.header.view_count for shard in report.shards)
        models = len({shard.header.cad for shard in report.shards})
        sheet = renders / report.sheets[0].name
        log.info(f"{total:,} views of {models} CAD models, {report.views_rendered:,} new. See {sheet}")
    report.raise_failures()


def main() -> None:
    run_command(app, extra="render")


if __name__ == "__main__":
    main()
