"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from predict.model import DEFAULT_MODEL

ModelOption = Annotated[
    Path | None,
    typer.Option(help="A model file, or 'shipped'.", show_default=f"{DEFAULT_MODEL}, else the shipped vehicle model"),
]
CategoryOption = Annotated[str | None, typer.Option(help="Which of the model's classes answers, for every box.")]
RefineOption = Annotated[
    bool | None,
    typer.Option("--refine/--nearest", help="Continuous angles, or plain 1-NN.", show_default="the model's"),
]
DeviceOption = Annotated[str, typer.Option(help="cpu, cuda or cuda:N.")]
ImagesOption = Annotated[
    Path | None, typer.Option("--images", help="The folder of the labels' photos.", show_default="found beside them")
]


def parse_classes(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
