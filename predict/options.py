"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from predict.predictor import DEFAULT_MODEL, SHIPPED_MODEL, Predictor
from viewpoint.running.terminal import log

ModelOption = Annotated[
    Path | None,
    typer.Option(help="A model file, or 'shipped'.", show_default=f"{DEFAULT_MODEL}, else the shipped vehicle model"),
]
CategoryOption = Annotated[str | None, typer.Option(help="The class of object, if the model has several.")]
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


def load_predictor(
    model: Path | None, refine: bool | None = None, category: str | None = None, device: str = "cpu"
) -> Predictor:
    predictor = Predictor.load(SHIPPED_MODEL if model == Path("shipped") else model, refine, category, device)
    name = "the shipped vehicle model" if predictor.model.path == SHIPPED_MODEL else predictor.model.path
    log.info("Model: %s%s", name, "" if predictor.device == "cpu" else f", on {predictor.device}")
    return predictor
