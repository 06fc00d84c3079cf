"""python -m predict.app"""

import os
from pathlib import Path

import click

from predict.jobs.options import category_option, model_option
from predict.predictor import Predictor
from viewpoint.running.commands import run_command

SHORTEST_TOKEN = 16


@click.command()
@click.argument(
    "photos", type=click.Path(exists=True, file_okay=False, path_type=Path), required=False, help="A folder to label."
)
@model_option
@category_option
@click.option("--port", type=click.IntRange(1, 65535), show_default="the first free from 7860")
@click.option("--host", help="Serve the predicting calls alone on this address. It needs SVP_TOKEN.")
def page(photos: Path | None, model: Path | None, category: str | None, port: int | None, host: str | None) -> None:
    """Serve a page for looking at predictions and labelling photos, and predictions for programs."""
    token = os.environ.get("SVP_TOKEN", "")
    if host and photos:
        raise click.UsageError("--host serves no page, so it cannot label a folder")
    if host and len(token) < SHORTEST_TOKEN:
        raise click.UsageError(f"--host needs a secret of at least {SHORTEST_TOKEN} characters in SVP_TOKEN")
    from predict.app.server import LOOPBACK, listen, local_app, serve, shared_app

    with listen(host or LOOPBACK, port) as listener:
        predictor = Predictor.load(model, category=category)
        serve(shared_app(predictor, token) if host else local_app(predictor, photos), listener)


def main() -> None:
    run_command(page, extra="app")


if __name__ == "__main__":
    main()
