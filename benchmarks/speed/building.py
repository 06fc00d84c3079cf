"""`make model` and training."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from torch.utils.data import default_collate

from benchmarks import WORK, fresh
from benchmarks.speed import Row, baselines
from benchmarks.speed.rendering import FULL_GRID
from benchmarks.timing import timed
from features.device import Device
from features.synthesis.catalogue import Catalogue
from features.synthesis.samples import Mix, Synthesiser
from features.training.data import Stream
from features.training.head import Targets
from features.training.loop import BATCH_SIZES, Trainer
from features.training.settings import USUAL_SIZE, TrainingSettings
from features.training.start import starting_network
from render.cars.fleet import generate_fleet
from render.job import render_folder
from render.settings import RenderSettings
from render.shard import panorama_paths, read_shards
from viewpoint.geometry.crop import Crop
from viewpoint.geometry.vehicles import CAR_KEYPOINTS

ONE_CAR = WORK / "one-car/model.h5"
BASELINE_VIEWS, STEPS = 256, 30


def model(assets: Path) -> Iterator[Row]:
    """The whole command on the first car's full grid, with its start-up and calibration. The default follows dinov2."""
    (renders := fresh(ONE_CAR.parent.name) / "renders").mkdir()
    shards = read_shards(FULL_GRID / "renders")
    for shard in shards:
        if shard.header.cad == shards[0].header.cad:
            shutil.copy(shard.path, renders)
    baseline = baselines.eager_dinov2(Crop(224)(*view) for view in shards[0].pictures(range(BASELINE_VIEWS)))
    views = shards[0].header.views_in_model
    for backbone, path in (("dinov2", ONE_CAR.with_stem("dinov2")), ("auto", ONE_CAR)):
        run = timed("make", "model", f"RENDERS={renders}", f"MODEL={path}", f"BACKBONE={backbone}", "ARGS=--device cpu")
        yield Row(f"make model BACKBONE={backbone}, a view", baseline, run.seconds / views, f"{views:,} views in {run}")
        baseline = run.seconds / views


def training(assets: Path) -> Iterator[Row]:
    """The same steps on batches that are made beforehand, and on batches from the loader."""
    folder, size, keypoints = fresh("training"), BATCH_SIZES["cpu"], list(CAR_KEYPOINTS)
    generate_fleet(folder / "cad", 4)
    shards = render_folder(folder / "cad", folder / "renders", RenderSettings.random(100, orient_with="none")).shards
    settings = TrainingSettings(samples=STEPS * size)
    crop, photos = Crop(USUAL_SIZE, grey=False), panorama_paths(folder / "renders")
    stream = Stream([Synthesiser(Catalogue(shards, keypoints), crop, photos, Mix())], [0])
    batches = [default_collate([stream[step * size + row] for row in range(size)]) for step in range(STEPS)]
    bare, fed = (
        Trainer(starting_network(settings, [""], Targets(keypoints))[0], Device.choose("cpu"), settings, folder / name)
        for name in ("bare", "fed")
    )
    start = time.monotonic()
    for batch in batches:
        bare.step(*batch)
    baseline = time.monotonic() - start
    fed.train(stream, lambda: None)
    yield Row(
        "training, a step", baseline / STEPS, fed.seconds / STEPS, f"loading adds {fed.seconds / baseline - 1:.0%}"
    )
