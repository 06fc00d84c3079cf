"""python -m predict"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from predict.batch import find_photos, predict_labels
from predict.output import Format, start_output, to_record
from predict.predictor import DEFAULT_MODEL, Predictor
from viewpoint.errors import SvpError
from viewpoint.labels import read_labels
from viewpoint.terminal import log, run_command

ModelOption = Annotated[Path | None, typer.Option(help="A model file.", show_default=str(DEFAULT_MODEL))]
RefineOption = Annotated[
    bool | None,
    typer.Option("--refine/--nearest", help="Average close neighbours, or plain 1-NN.", show_default="the model's"),
]

app = typer.Typer(add_completion=False)


@app.command()
def predict(
    images: Annotated[list[Path] | None, typer.Argument(help="Crops of one object each, or folders of them.")] = None,
    boxes: Annotated[Path | None, typer.Option(help="A CSV file of image,x1,y1,x2,y2 instead.")] = None,
    model: ModelOption = None,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TABLE,
    top: Annotated[int, typer.Option(min=1, max=1000, help="List this many neighbours.")] = 1,
    draw: Annotated[Path | None, typer.Option(help="Save pictures with the match's edges to this folder.")] = None,
    refine: RefineOption = None,
) -> None:
    """Tell from which azimuth and elevation photos were taken."""
    if bool(images) == bool(boxes):
        raise typer.BadParameter("give either images and folders, or --boxes FILE")
    labels = read_labels(boxes) if boxes else find_photos(images or [], leave_out=draw)
    predictor = Predictor.load(model, refine)
    log.info("Model: %s", predictor.model.path)
    # On a terminal the rows themselves show progress.
    outcomes = predict_labels(predictor, labels, top, show_progress=not sys.stdout.isatty())
    if draw:
        from predict.draw.folder import drawing_to

        outcomes = drawing_to(draw, predictor.model, outcomes)
    write, failures = start_output(form, sys.stdout, top), 0
    for label, result in outcomes:
        write(to_record(label, result, top))
        failures += isinstance(result, SvpError)
    if failures:
        raise SvpError(f"{failures} of {len(labels)} could not be predicted")


def main() -> None:
    run_command(app)


if __name__ == "__main__":
    main()
