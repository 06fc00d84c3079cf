"""python -m evaluation.demo: the whole pipeline on generated cars, ending in one picture."""

from collections.abc import Iterator
from pathlib import Path

import click
from PIL import ImageOps

from predict import Predictor, SvpError
from predict.draw import draw_predictions
from predict.inputs.sources import find_photos
from predict.jobs.outcomes import Request, predict_requests, reported, view_of
from render.cars.fleet import generate_fleet
from render.job import render_folder
from render.settings import RenderSettings
from render.shard import Shard
from viewpoint.formats.records import Failure, Source
from viewpoint.formats.sheet import tile
from viewpoint.geometry.frame import Detection
from viewpoint.running.commands import run_command
from viewpoint.running.outputs import Outputs
from viewpoint.running.terminal import log

BANK = RenderSettings(azimuth_step=15, elevations=(4.0, 16.0))
# Off the bank's grid, in colour and from further away.
UNSEEN = RenderSettings(azimuth_step=52, elevations=(11.0,), size=(512, 320), distance=1.8, colour=True)
UNSEEN_VIEWS = (1, 4, 6, 3, 5, 2)
MARGIN = (96, 60)  # room for the 3D box and its arrow
MOST_PHOTOS = 24


@click.command()
@click.argument("folder", type=Path, default=Path("data/demo"), help="The folder to work in.")
@click.option("--photos", type=click.Path(exists=True, path_type=Path), help="Crops of cars to predict instead.")
@click.option("--cars", type=click.IntRange(1, 50), default=7, help="How many to build the model from.")
def demo(folder: Path, photos: Path | None, cars: int) -> None:
    """Generate cars, render them, build a model, and draw its predictions on cars that it has not seen."""
    from features.build import build_model

    log.info("1/3 Generating and rendering %d cars", cars)
    _render_fleet(folder / "bank", count=cars, seed=0, settings=BANK)
    log.info("2/3 Building the model")
    build_model(folder / "bank/renders", folder / "model.h5")
    log.info("3/3 Predicting")
    truths = {} if photos else dict(_photograph_unseen_cars(folder / "unseen", cars))
    if len(requests := list(find_photos([photos]) if photos else truths)) > MOST_PHOTOS:
        log.info("Showing the first %d of %d photos; `python -m predict` takes any number", MOST_PHOTOS, len(requests))
    _draw(Predictor.load(folder / "model.h5"), {item: truths.get(item, "") for item in requests[:MOST_PHOTOS]}, folder)


def _render_fleet(folder: Path, count: int, seed: int, settings: RenderSettings) -> list[Shard]:
    generate_fleet(folder / "cad", count, seed)
    report = render_folder(folder / "cad", folder / "renders", settings)
    report.raise_failures()
    return report.shards


def _photograph_unseen_cars(folder: Path, most: int) -> Iterator[tuple[Request | Failure, str]]:
    """Each with its true angles."""
    shards = _render_fleet(folder, count=min(most, len(UNSEEN_VIEWS)), seed=2, settings=UNSEEN)
    for shard, row in zip(shards, UNSEEN_VIEWS, strict=False):
        [(picture, box)], outputs = shard.pictures([row], backdrop=70), Outputs(folder)
        path = outputs.claim(folder / f"{shard.header.cad}.png", shard.header.cad)
        with outputs.writing(path, shard.header.cad) as partial:
            ImageOps.expand(picture, MARGIN, (70,) * 3).save(partial, "PNG")
        truth = "  (true: {:g}°, {:g}°)".format(*shard.read("viewpoints")[row])
        yield Request(Source.at(path), Detection(box.shifted(*MARGIN))), truth


def _draw(predictor: Predictor, truths: dict[Request | Failure, str], folder: Path) -> None:
    cells, outputs = [], Outputs(folder)
    for outcome, truth in zip(reported(predict_requests(predictor, truths)), truths.values(), strict=True):
        if view := view_of(outcome):
            path = outcome.source.path
            print(caption := f"{path.stem}: azimuth {view.azimuth:.0f}°, elevation {view.elevation:.0f}°{truth}")
            cells.append((draw_predictions(predictor.model, path, [view]), caption))
    if cells:
        with outputs.writing(target := outputs.claim(folder / "predictions.jpg", "demo"), "demo") as partial:
            tile(cells, 3, UNSEEN.size).save(partial, "JPEG", quality=90, subsampling=0)
        log.info("See %s", target)
    if len(cells) < len(truths):
        raise SvpError(f"{len(truths) - len(cells)} of {len(truths)} could not be predicted")


if __name__ == "__main__":
    run_command(demo, extra="render")
