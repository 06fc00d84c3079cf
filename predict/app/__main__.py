"""python -m predict.app"""

import os
from pathlib import Path
from typing import Annotated

import typer

from predict.jobs.options import CategoryOption, ModelOption
from predict.predictor import Predictor
from viewpoint.running.terminal import run_command

SHORTEST_TOKEN = 16

app = typer.Typer(add_completion=False)


@app.command()
def page(
    photos: Annotated[Path | None, typer.Argument(exists=True, file_okay=False, help="A folder to label.")] = None,
    model: ModelOption = None,
    category: CategoryOption = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, show_default="the first free from 7860")] = None,
    host: Annotated[
        str | None, typer.Option(help="Serve the predicting calls alone on this address. It needs SVP_TOKEN.")
    ] = None,
) -> None:
    """Serve a page for looking at predictions and labelling photos, and predictions for programs."""
    token = os.environ.get("SVP_TOKEN", "")
    if host and photos:
        raise typer.BadParameter("--host serves no page, so it cannot label a folder")
    if host and len(token) < SHORTEST_TOKEN:
        raise typer.BadParameter(f"--host needs a secret of at least {SHORTEST_TOKEN} characters in SVP_TOKEN")
    from predict.app.server import LOOPBACK, listen, local_app, serve, shared_app

    with listen(host or LOOPBACK, port) as listener:
        predictor = Predictor.load(model, category=category)
        serve(shared_app(predictor, token) if host else local_app(predictor, photos), listener)


def main() -> None:
    run_command(app, extra="app")


if __name__ == "__main__":
    main()
