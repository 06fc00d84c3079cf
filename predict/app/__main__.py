"""python -m predict.app"""

from pathlib import Path
from typing import Annotated

import typer

from predict.jobs.options import CategoryOption, ModelOption
from predict.predictor import Predictor
from viewpoint.running.terminal import run_command

app = typer.Typer(add_completion=False)


@app.command()
def page(
    photos: Annotated[Path | None, typer.Argument(exists=True, file_okay=False, help="A folder to label.")] = None,
    model: ModelOption = None,
    category: CategoryOption = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, show_default="the first free from 7860")] = None,
) -> None:
    """Serve a page, to this computer alone, for looking at predictions and labelling photos."""
    from predict.app.server import serve

    serve(Predictor.load(model, category=category), photos, port)


def main() -> None:
    run_command(app, extra="app")


if __name__ == "__main__":
    main()
