"""Options that several commands share."""

from pathlib import Path

import click

from predict.model import DEFAULT_MODEL

model_option = click.option(
    "--model",
    type=Path,
    show_default=f"{DEFAULT_MODEL}, else the shipped vehicle model",
    help="A model file, or 'shipped'.",
)
category_option = click.option("--category", help="Which of the model's classes answers, for every box.")
refine_option = click.option(
    "--refine/--nearest", default=None, show_default="the model's", help="Continuous angles, or plain 1-NN."
)
device_option = click.option("--device", default="cpu", help="cpu, cuda or cuda:N.")
images_option = click.option(
    "--images", type=Path, show_default="found beside them", help="The folder of the labels' photos."
)


def parse_classes(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
