"""python -m evaluation.studies"""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

import click

from features.__main__ import device_option, weights_option
from features.recipe import Recipe
from predict.jobs.options import category_option, model_option
from predict.predictor import Predictor
from render.settings import VEHICLES, RenderSettings, parse_elevations
from viewpoint.errors import SvpError
from viewpoint.running.commands import OneOf, run_command
from viewpoint.running.terminal import log


class Network(StrEnum):
    VGG16 = "vgg16"
    ALEXNET = "alexnet"


@click.command()
@click.argument("cad", type=Path, help="A folder of CAD files.")
@click.argument("photos", type=Path, nargs=-1, required=True, help="Labelled datasets. Most studies use the first.")
@click.option("--output", type=Path, default=Path("data/studies"), help="The folder to work in.")
@click.option("--backbone", type=OneOf(Network), default="vgg16", help="Gives pool5, fc6 and fc7.")
@weights_option
@click.option("--azimuth-step", type=float, default=5, help="Of the renders, in degrees.")
@click.option("--elevations", default="8", help="FIRST:LAST:STEP, or a list.")
@click.option("--orient-with", default=VEHICLES, help="As for rendering.")
@click.option("--most", type=click.IntRange(1, 5000), default=1500, help="Photos from each dataset, at even steps.")
@model_option
@category_option
@device_option
def studies(
    cad: Path,
    photos: Sequence[Path],
    output: Path,
    backbone: Network,
    weights: Path | None,
    azimuth_step: float,
    elevations: str,
    orient_with: str,
    most: int,
    model: Path | None,
    category: str | None,
    device: str,
) -> None:
    """Rerun what the thesis claims. A stopped run resumes."""
    from evaluation.studies.run import PAGE, run_studies

    grid = RenderSettings(azimuth_step, parse_elevations(elevations), orient_with=orient_with)
    network, predictor = Recipe(backbone, "fc7", weights=weights), Predictor.load(model, category=category)
    results, failures = run_studies(cad, photos, output, grid, network, predictor, most, device)
    for study in results:
        print(f"{study.title}: {study.measure}, by {study.across}")
        width = max((len(str(step)) for step in (*study.steps, "100.0")), default=0) + 2
        print(" " * 14 + "".join(str(step).rjust(width) for step in study.steps))
        for method, values in study.rows.items():
            print(f"  {method:<12}" + "".join(("-" if at is None else f"{at:.1f}").rjust(width) for at in values))
    log.info("See %s", output / PAGE)
    if failures:
        raise SvpError(f"{failures} CAD files and photos were left out")


def main() -> None:
    run_command(studies, extra="render,features,evaluation")


if __name__ == "__main__":
    main()
