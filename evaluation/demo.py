"""python -m evaluation.demo: the whole pipeline on generated cars, ending in one picture."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from PIL import ImageOps

from predict import Prediction, Predictor, SvpError
from predict.batch import predict_labels
from predict.draw import draw_predictions
from predict.inputs.photos import find_photos
from render.cars.fleet import generate_fleet
from render.job import render_folder
from render.settings import RenderSettings
from render.shard import Shard
from viewpoint.formats.labels import Label
from viewpoint.formats.sheet import tile
from viewpoint.running.terminal import log, run_command

BANK = RenderSettings(azimuth_step=15, elevations=(4.0, 16.0))
# Off the bank's grid, in colour and from further away.
UNSEEN = RenderSettings(azimuth_step=52, elevations=(11.0,), size=(512, 320), distance=1.8, colour=True)
UNSEEN_VIEWS = (1, 4, 6, 3, 5, 2)
MARGIN = (96, 60)  # room for the 3D box and its arrow
MOST_PHOTOS = 24

app = typer.Typer(add_completion=False)


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(help="The folder to work in.")] = Path("data/demo"),
    photos: Annotated[Path | None, typer.Option(exists=True, help="Crops of cars to predict instead.")] = None,
    cars: Annotated[int, typer.Option(min=1, max=50, help="How many to build the model from.")] = 7,
) -> None:
    """Generate cars, render them, build a model, and draw its predictions on cars that it has not seen."""
    from features.build import build_model

    log.info("1/3 Generating and rendering %d cars", cars)
    _render_fleet(folder / "bank", count=cars, seed=0, settings=BANK)
    log.info("2/3 Building the model")
    build_model(folder / "bank/renders", folder / "model.h5")
    log.info("3/3 Predicting")
    labels = list(find_photos([photos]) if photos else _photograph_unseen_cars(folder / "unseen", cars))
    if len(labels) > MOST_PHOTOS:
        log.info("Showing the first %d of %d photos; `python -m predict` takes any number", MOST_PHOTOS, len(labels))
    _draw(Predictor.load(folder / "model.h5"), labels[:MOST_PHOTOS], folder / "predictions.jpg")


def _render_fleet(folder: Path, count: int, seed: int, settings: RenderSettings) -> list[Shard]:
    generate_fleet(folder / "cad", count, seed)
    report = render_folder(folder / "cad", folder / "renders", settings)
    report.raise_failures()
    return report.shards


def _photograph_unseen_cars(folder: Path, most: int) -> Iterator[Label]:
    shards = _render_fleet(folder, count=min(most, len(UNSEEN_VIEWS)), seed=2, settings=UNSEEN)
    for shard, row in zip(shards, UNSEEN_VIEWS, strict=False):
        [(picture, box)] = shard.pictures([row], backdrop=70)
        ImageOps.expand(picture, MARGIN, (70,) * 3).save(path := folder / f"{shard.header.cad}.png")
        yield Label(path.name, path, box.shifted(*MARGIN), *shard.read("viewpoints")[row].tolist())


def _draw(predictor: Predictor, labels: Sequence[Label], target: Path) -> None:
    cells = []
    for label, view in predict_labels(predictor, labels):
        if isinstance(view, Prediction):
            truth = "" if label.azimuth is None else f"  (true: {label.azimuth:g}°, {label.elevation:g}°)"
            caption = f"{label.path.stem}: azimuth {view.azimuth:.0f}°, elevation {view.elevation:.0f}°{truth}"
            cells.append((draw_predictions(predictor.model, label.path, [view]), caption))
            print(caption)
    if cells:
        tile(cells, 3, UNSEEN.size).save(target, quality=90, subsampling=0)
        log.info("See %s", target)
    if len(cells) < len(labels):
        raise SvpError(f"{len(labels) - len(cells)} of {len(labels)} could not be predicted")


if __name__ == "__main__":
    run_command(app, extra="render,features")
