"""python -m evaluation.studies"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from features.__main__ import DeviceOption, WeightsOption
from features.recipe import Recipe
from predict.jobs.options import CategoryOption, ModelOption
from predict.predictor import Predictor
from render.settings import VEHICLES, RenderSettings, parse_elevations
from viewpoint.errors import SvpError
from viewpoint.running.terminal import log, run_command

app = typer.Typer(add_completion=False)


class Network(StrEnum):
    VGG16 = "vgg16"
    ALEXNET = "alexnet"


@app.command()
def studies(
    cad: Annotated[Path, typer.Argument(help="A folder of CAD files.")],
    photos: Annotated[list[Path], typer.Argument(help="Labelled datasets. Most studies use the first.")],
    output: Annotated[Path, typer.Option(help="The folder to work in.")] = Path("data/studies"),
    backbone: Annotated[Network, typer.Option(case_sensitive=False, help="Gives pool5, fc6 and fc7.")] = Network.VGG16,
    weights: WeightsOption = None,
    azimuth_step: Annotated[float, typer.Option(help="Of the renders, in degrees.")] = 5,
    elevations: Annotated[str, typer.Option(help="FIRST:LAST:STEP, or a list.")] = "8",
    orient_with: Annotated[str, typer.Option(help="As for rendering.")] = VEHICLES,
    most: Annotated[int, typer.Option(min=1, max=5000, help="Photos from each dataset, at even steps.")] = 1500,
    model: ModelOption = None,
    category: CategoryOption = None,
    device: DeviceOption = "auto",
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
    run_command(app, extra="render,features,evaluation")


if __name__ == "__main__":
    main()
