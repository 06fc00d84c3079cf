"""python -m predict.app"""

from pathlib import Path

import click

from predict.jobs.options import category_option, model_option
from predict.predictor import Predictor
from viewpoint.running.commands import run_command


@click.command()
@click.argument(
    "photos", type=click.Path(exists=True, file_okay=False, path_type=Path), required=False, help="A folder to label."
)
@model_option
@category_option
@click.option("--port", type=click.IntRange(1, 65535), show_default="the first free from 7860")
def page(photos: Path | None, model: Path | None, category: str | None, port: int | None) -> None:
    """Serve a page, to this computer alone, for looking at predictions and labelling photos."""
    from predict.app.server import serve

    serve(Predictor.load(model, category=category), photos, port)


def main() -> None:
    run_command(page, extra="app")


if __name__ == "__main__":
    main()
