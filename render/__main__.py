"""python -m render"""

from pathlib import Path
from typing import Any

import click

from render.settings import Engine, RenderSettings, parse_elevations, parse_size
from viewpoint.running.commands import OneOf, run_command
from viewpoint.running.terminal import log

cad_argument = click.argument("cad", type=Path, default=Path("data/cad"), help="A folder of CAD files, or one file.")
orient_option = click.option(
    "--orient-with",
    default=RenderSettings.orient_with,
    help="What finds up and front: vehicles, none, or a model file.",
)
scheduler_option = click.option("--scheduler", help="Run on the Dask scheduler at this address.")
workers_option = click.option("--workers", type=click.IntRange(1), show_default="one a core", help="Blender processes.")


@click.command()
@cad_argument
@click.argument("renders", type=Path, default=Path("data/renders"), help="The folder for the shards.")
@click.option("--exact", is_flag=True, help="Each file is one exact object, as it is, seen from all round.")
@click.option("--vehicles", is_flag=True, help="Take every model for a road vehicle, even of an unknown kind.")
@click.option("--random", default=0, help="This many random views a model, to train on, and no grid.")
@click.option("--seed", default=0, help="Of the random views.")
@click.option("--azimuth-step", type=float, show_default="1; exact: 12", help="Degrees between views.")
@click.option("--elevations", show_default="what suits each model", help="Degrees, as FIRST:LAST:STEP or a list.")
@click.option("--size", show_default="256x176; exact: 224x224", help="WIDTHxHEIGHT in pixels.")
@click.option("--distance", type=float, show_default="1.5; exact: 4", help="Of the camera, in diagonals.")
@click.option("--colour/--grey", "--color/--gray", default=None, show_default="grey; random, exact: colour")
@click.option("--engine", type=OneOf(Engine), default=RenderSettings.engine.value)
@click.option("--samples", type=int, default=RenderSettings.samples, help="Cycles samples a pixel.")
@orient_option
@scheduler_option
@workers_option
def render(
    cad: Path,
    renders: Path,
    exact: bool,
    vehicles: bool,
    random: int,
    seed: int,
    azimuth_step: float | None,
    elevations: str | None,
    size: str | None,
    distance: float | None,
    colour: bool | None,
    engine: Engine,
    samples: int,
    orient_with: str,
    scheduler: str | None,
    workers: int | None,
) -> None:
    """Render CAD models to HDF5, on a grid or at random. A rerun does only what is missing or stale."""
    from render.job import render_folder

    if random and (azimuth_step, distance) != (None, None):
        raise click.UsageError("--random chooses each view's azimuth and distance, so leave those options out")
    optional = {"azimuth_step": azimuth_step, "distance": distance, "colour": colour, "size": size and parse_size(size)}
    given: dict[str, Any] = {name: value for name, value in optional.items() if value is not None}
    given |= {"engine": engine, "samples": samples, "vehicles": vehicles}
    given |= {} if orient_with == RenderSettings.orient_with else {"orient_with": orient_with}
    if elevations is not None:
        given["elevations"] = parse_elevations(elevations)
    if exact:
        settings = RenderSettings.of_exact_objects(random_views=random, **given)
    else:
        settings = RenderSettings.random(random, seed=seed, **given) if random else RenderSettings(**given)
    report = render_folder(cad, renders, settings, workers, scheduler)
    if report.shards:
        total = sum(shard.header.view_count for shard in report.shards)
        models = len({shard.header.cad for shard in report.shards})
        sheet = renders / report.sheets[0].name
        log.info(f"{total:,} views of {models} CAD models, {report.views_rendered:,} new. See {sheet}")
    report.raise_failures()


def main() -> None:
    run_command(render, extra="render")


if __name__ == "__main__":
    main()
