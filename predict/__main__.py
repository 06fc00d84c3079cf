"""python -m predict"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from predict.batch import Outcome, find_photos, predict_labels
from predict.coco import write_coco
from predict.output import Extras, Format, write_rows
from predict.predictor import DEFAULT_MODEL, SHIPPED_MODEL, Predictor
from viewpoint.errors import SvpError
from viewpoint.labels import read_labels
from viewpoint.terminal import log, run_command

ModelOption = Annotated[
    Path | None, typer.Option(help="A model file.", show_default=f"{DEFAULT_MODEL}, else the shipped vehicle model")
]
CategoryOption = Annotated[str | None, typer.Option(help="The class of object, if the model has several.")]
RefineOption = Annotated[
    bool | None,
    typer.Option("--refine/--nearest", help="Continuous angles, or plain 1-NN.", show_default="the model's"),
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
    keypoints: Annotated[bool, typer.Option("--keypoints", help="Find keypoints too.")] = False,
    distribution: Annotated[bool, typer.Option("--distribution", help="Add all 360 azimuths' probabilities.")] = False,
    category: CategoryOption = None,
    refine: RefineOption = None,
) -> None:
    """Tell from which azimuth and elevation photos were taken."""
    if bool(images) == bool(boxes):
        raise typer.BadParameter("give either images and folders, or --boxes FILE")
    if distribution and form not in {Format.CSV, Format.JSONL}:
        raise typer.BadParameter("--distribution needs --format csv or jsonl")
    labels = read_labels(boxes) if boxes else find_photos(images or [], leave_out=draw)
    predictor = load_predictor(model, refine, category)
    keypoints = keypoints or form is Format.COCO
    # On a terminal the rows themselves show progress.
    outcomes = predict_labels(predictor, labels, top, keypoints, show_progress=not sys.stdout.isatty())
    if draw:
        from predict.draw.folder import drawing_to

        outcomes = drawing_to(draw, predictor.model, outcomes)
    failures = 0

    def counted(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        nonlocal failures
        for label, result in outcomes:
            failures += isinstance(result, SvpError)
            yield label, result

    names = predictor.keypoint_names if keypoints else []
    if form is Format.COCO:
        write_coco(sys.stdout, counted(outcomes), predictor.model.description.categories[predictor.category], names)
    else:
        write_rows(form, sys.stdout, counted(outcomes), Extras(top, names, distribution))
    if failures:
        raise SvpError(f"{failures} of {len(labels)} could not be predicted")


def load_predictor(model: Path | None, refine: bool | None, category: str | None) -> Predictor:
    predictor = Predictor.load(model, refine, category)
    shipped = predictor.model.path == SHIPPED_MODEL
    log.info("Model: %s", "the shipped vehicle model" if shipped else predictor.model.path)
    return predictor


def main() -> None:
    run_command(app)


if __name__ == "__main__":
    main()
