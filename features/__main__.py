"""python -m features"""

from collections.abc import Sequence
from pathlib import Path

import click

from features.recipe import BACKBONES, Recipe
from predict.model import DEFAULT_MODEL
from render.__main__ import scheduler_option
from viewpoint.running.commands import run_command
from viewpoint.running.terminal import log

model_argument = click.argument("model", type=Path, default=DEFAULT_MODEL, help="The model file to write.")
weights_option = click.option("--weights", type=Path, help="A local weights file instead of a download.")
category_option = click.option("--category", multiple=True, help="A CAD subfolder that is a class. Repeat it.")
device_option = click.option("--device", default="auto", help="auto, cpu, cuda or cuda:N.")


@click.command()
@click.argument("renders", type=Path, default=Path("data/renders"), help="A folder of rendered shards.")
@model_argument
@click.option("--backbone", default=Recipe.backbone, help=f"{BACKBONES}.")
@click.option("--layer", help="pool5, fc6 or fc7, for alexnet and vgg16.")
@click.option(
    "--dimensions", type=int, show_default="the backbone's", help="Reduce the bank to this many; 0 for no reduction."
)
@weights_option
@category_option
@device_option
@scheduler_option
def features(
    renders: Path,
    model: Path,
    backbone: str,
    layer: str | None,
    dimensions: int | None,
    weights: Path | None,
    category: Sequence[str],
    device: str,
    scheduler: str | None,
) -> None:
    """Encode renders into a model. An interrupted build resumes, and a rebuild encodes only new renders."""
    from features.build import build_model

    recipe = Recipe(backbone, layer, dimensions, weights, categories=tuple(category))
    report = build_model(renders, model, recipe, device, scheduler)
    log.info(
        f"{model}: {report.rows:,} views, {report.views_encoded:,} newly encoded, {model.stat().st_size / 1e6:,.0f} MB"
    )


def main() -> None:
    run_command(features, extra="features")


if __name__ == "__main__":
    main()
