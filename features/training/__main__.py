"""python -m features.training"""

from collections.abc import Sequence
from pathlib import Path

import click

from features.__main__ import category_option, device_option, model_argument, weights_option
from features.training.settings import DEFAULT_MINUTES, USUAL_SIZE, Ingredient, TrainingSettings
from viewpoint.running.commands import OneOf, run_command
from viewpoint.running.terminal import log


@click.command()
@click.argument("renders", type=Path, default=Path("data/renders"), help="A folder of random renders.")
@model_argument
@click.option("--backbone", default=TrainingSettings.backbone, help="dinov2, alexnet, vgg16 or a timm model.")
@weights_option
@click.option(
    "--size", type=int, show_default=f"{USUAL_SIZE}, or 224 for exact objects", help="Of the crop, in pixels."
)
@click.option("--from", "start", type=Path, help="Carry on from this model file, or 'shipped'.")
@click.option("--slim", is_flag=True, help="Distil the --from model into a faster one.")
@click.option("--detector", is_flag=True, help="Add a detector of the renders' objects to the model file.")
@click.option("--metres", "--meters", is_flag=True, help="The CAD files are in metres: learn each object's size.")
@click.option("--minutes", type=float, show_default=f"{DEFAULT_MINUTES:g}", help="The time budget.")
@click.option("--samples", type=int, help="A budget of samples, as well or instead.")
@category_option
@click.option("--hold-out", multiple=True, help="CAD names to validate on, as a pattern.")
@click.option("--bank", multiple=True, help="CAD names that the bank may hold, as a pattern.")
@click.option("--backgrounds", type=Path, help="A folder of photos without the object.")
@click.option("--photos", type=Path, help="A labels.csv of real photos to mix in.")
@click.option("--without", type=OneOf(Ingredient), multiple=True, help="Leave this out.")
@click.option("--seed", type=click.IntRange(0), default=0)
@device_option
def train(
    renders: Path,
    model: Path,
    backbone: str,
    weights: Path | None,
    size: int,
    start: Path | None,
    slim: bool,
    detector: bool,
    metres: bool,
    minutes: float | None,
    samples: int | None,
    category: Sequence[str],
    hold_out: Sequence[str],
    bank: Sequence[str],
    backgrounds: Path | None,
    photos: Path | None,
    without: Sequence[Ingredient],
    seed: int,
    device: str,
) -> None:
    """Fine-tune a backbone on renders that are made to look like photos. A stopped run resumes."""
    settings = TrainingSettings(
        backbone,
        weights,
        size,
        start,
        minutes,
        samples,
        tuple(category),
        tuple(hold_out),
        tuple(bank),
        backgrounds,
        photos,
        tuple(without),
        seed,
        slim,
        metres,
    )
    if detector:
        from features.detector.run import train_detector

        print(train_detector(renders, model, settings, device))
        return
    from features.training.run import train_model

    report = train_model(renders, model, settings, device)
    log.info(f"{model}: {report.samples:,} samples in {report.minutes:.1f} min, {model.stat().st_size / 1e6:,.1f} MB")
    for name, scores in report.validation.items():
        print(f"{report.validated_on[name]}: {scores}")


def main() -> None:
    run_command(train, extra="features")


if __name__ == "__main__":
    main()
