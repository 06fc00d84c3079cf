"""python -m features"""

from pathlib import Path
from typing import Annotated

import typer

from features.recipe import BACKBONES, Recipe
from predict.model import DEFAULT_MODEL
from render.__main__ import SchedulerOption
from viewpoint.running.terminal import log, run_command

ModelArgument = Annotated[Path, typer.Argument(help="The model file to write.")]
WeightsOption = Annotated[Path | None, typer.Option(help="A local weights file instead of a download.")]
CategoryOption = Annotated[list[str] | None, typer.Option(help="A CAD subfolder that is a class. Repeat it.")]
DeviceOption = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]

app = typer.Typer(add_completion=False)


@app.command()
def features(
    renders: Annotated[Path, typer.Argument(help="A folder of rendered shards.")] = Path("data/renders"),
    model: ModelArgument = DEFAULT_MODEL,
    backbone: Annotated[str, typer.Option(help=f"{BACKBONES}.")] = Recipe.backbone,
    layer: Annotated[str | None, typer.Option(help="pool5, fc6 or fc7, for alexnet and vgg16.")] = None,
    dimensions: Annotated[
        int | None,
        typer.Option(help="Reduce the bank to this many; 0 for no reduction.", show_default="the backbone's"),
    ] = None,
    weights: WeightsOption = None,
    category: CategoryOption = None,
    device: DeviceOption = "auto",
    scheduler: SchedulerOption = None,
) -> None:
    """Encode renders into a model. An interrupted build resumes, and a rebuild encodes only new renders."""
    from features.build import build_model

    recipe = Recipe(backbone, layer, dimensions, weights, categories=tuple(category or ()))
    report = build_model(renders, model, recipe, device, scheduler)
    log.info(
        f"{model}: {report.rows:,} views, {report.views_encoded:,} newly encoded, {model.stat().st_size / 1e6:,.0f} MB"
    )


def main() -> None:
    run_command(app, extra="features")


if __name__ == "__main__":
    main()
