"""python -m evaluation"""

from pathlib import Path
from typing import Annotated

import typer

from evaluation.dataset import evaluate
from evaluation.table import format_table
from predict.__main__ import ModelOption, RefineOption
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.terminal import log, run_command

app = typer.Typer(add_completion=False)


@app.command()
def evaluation(
    dataset: Annotated[Path, typer.Argument(help="A labels.csv, or a folder that holds one.")],
    model: ModelOption = None,
    refine: RefineOption = None,
) -> None:
    """Score a model on labelled photos: median errors, accuracies and the flip rate."""
    predictor = Predictor.load(model, refine)
    log.info("Model: %s", predictor.model.path)
    result = evaluate(predictor, dataset)
    folder = dataset if dataset.is_dir() else dataset.parent
    print(format_table({folder.resolve().name: result.scores}))
    if result.failures:
        raise SvpError(f"{dataset}: {result.failures} rows could not be predicted, and are left out of the scores")


def main() -> None:
    run_command(app)


if __name__ == "__main__":
    main()
