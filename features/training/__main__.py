"""python -m features.training"""

from pathlib import Path
from typing import Annotated

import typer

from features.__main__ import CategoryOption, DeviceOption, ModelArgument, WeightsOption
from features.training.settings import DEFAULT_MINUTES, Ingredient, TrainingSettings
from predict.model import DEFAULT_MODEL
from viewpoint.running.terminal import log, run_command

app = typer.Typer(add_completion=False)


@app.command()
def train(
    renders: Annotated[Path, typer.Argument(help="A folder of random renders.")] = Path("data/renders"),
    model: ModelArgument = DEFAULT_MODEL,
    backbone: Annotated[str, typer.Option(help="dinov2, alexnet, vgg16 or a timm model.")] = TrainingSettings.backbone,
    weights: WeightsOption = None,
    size: Annotated[int, typer.Option(help="Of the crop, in pixels.")] = TrainingSettings.size,
    start: Annotated[Path | None, typer.Option("--from", help="Carry on from this model file, or 'shipped'.")] = None,
    slim: Annotated[bool, typer.Option("--slim", help="Distil the --from model into a faster one.")] = False,
    minutes: Annotated[float | None, typer.Option(help="The time budget.", show_default=f"{DEFAULT_MINUTES:g}")] = None,
    samples: Annotated[int | None, typer.Option(help="A budget of samples, as well or instead.")] = None,
    category: CategoryOption = None,
    hold_out: Annotated[list[str] | None, typer.Option(help="CAD names to validate on, as a pattern.")] = None,
    bank: Annotated[list[str] | None, typer.Option(help="CAD names that the bank may hold, as a pattern.")] = None,
    backgrounds: Annotated[Path | None, typer.Option(help="A folder of photos without the object.")] = None,
    photos: Annotated[Path | None, typer.Option(help="A labels.csv of real photos to mix in.")] = None,
    without: Annotated[list[Ingredient] | None, typer.Option(case_sensitive=False, help="Leave this out.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: DeviceOption = "auto",
) -> None:
    """Fine-tune a backbone on renders that are made to look like photos. A stopped run resumes."""
    settings = TrainingSettings(
        backbone,
        weights,
        size,
        start,
        minutes,
        samples,
        tuple(category or ()),
        tuple(hold_out or ()),
        tuple(bank or ()),
        backgrounds,
        photos,
        tuple(without or ()),
        seed,
        slim,
    )
    from features.training.run import train_model

    report = train_model(renders, model, settings, device)
    log.info(f"{model}: {report.samples:,} samples in {report.minutes:.1f} min, {model.stat().st_size / 1e6:,.1f} MB")
    for name, scores in report.validation.items():
        print(f"held-out {name or 'models'}: {scores}")


def main() -> None:
    run_command(app, extra="features")


if __name__ == "__main__":
    main()
