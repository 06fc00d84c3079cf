"""python -m evaluation"""

from pathlib import Path
from typing import Annotated

import typer

from evaluation.dataset import evaluate
from evaluation.keypoints import evaluate_keypoints, read_keypoint_labels
from evaluation.table import format_keypoint_table, format_table
from predict.__main__ import CategoryOption, ModelOption, RefineOption, load_predictor
from viewpoint.errors import SvpError
from viewpoint.terminal import run_command

app = typer.Typer(add_completion=False)


@app.command()
def evaluation(
    dataset: Annotated[Path, typer.Argument(help="A labels.csv, a folder that holds one, or COCO keypoints.")],
    model: ModelOption = None,
    images: Annotated[Path | None, typer.Option(help="A COCO file's photos.", show_default="beside it")] = None,
    category: CategoryOption = None,
    refine: RefineOption = None,
) -> None:
    """Score a model on labelled photos: its angles and confidence, or its keypoints."""
    predictor = load_predictor(model, refine, category)
    if dataset.suffix.lower() == ".json":
        scores, failures = evaluate_keypoints(predictor, read_keypoint_labels(dataset, images))
        print(format_keypoint_table(scores))
    elif images:
        raise typer.BadParameter("--images is for COCO files; the paths in a labels.csv are relative to it")
    else:
        result, folder = evaluate(predictor, dataset), dataset if dataset.is_dir() else dataset.parent
        print(format_table({folder.resolve().name: result.scores}))
        failures = result.failures
    if failures:
        raise SvpError(f"{dataset}: {failures} rows could not be predicted, and are left out of the scores")


def main() -> None:
    run_command(app)


if __name__ == "__main__":
    main()
