"""Add a detector to a model file, from a folder of renders: the entry point."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from features.cache import Cache, digest
from features.categories import by_object, top_folders
from features.detector.augment import LEAST_SHOWN
from features.detector.exact.heap import Heap, Heaps
from features.detector.exact.training import proposed_share, train_on_heaps
from features.detector.export import export_detector, store_detector
from features.detector.network import BACKBONE, Network
from features.detector.photos import Photos
from features.detector.scenes import SIZE, Scene, Scenes
from features.detector.sprites import Renders
from features.detector.trainer import Trainer
from features.device import Device
from features.recipe import Recipe
from features.replacing import cache_folder
from features.training.data import background_photos
from features.training.settings import TrainingSettings
from features.training.split import split_shards
from predict.detect.dense import DenseDetector
from predict.detect.exact import ExactDetector
from predict.model import Model
from render.shard import Shard, panorama_paths, read_shards
from viewpoint.errors import SvpError
from viewpoint.formats.photo import read_photo
from viewpoint.formats.sheet import tile
from viewpoint.geometry.boxes import overlaps
from viewpoint.running.atomic import sole_writer
from viewpoint.running.outputs import Outputs
from viewpoint.running.terminal import log

# The settings that a detector's training takes. The others are an encoder's.
SETTINGS = ("backbone", "weights", "minutes", "samples", "categories", "hold_out", "backgrounds", "seed")
DEFAULT_BACKBONES = ("auto", TrainingSettings.backbone)
SHEET_SCENES, VALIDATION_SCENES, VALIDATION_BYTES = 16, 48, 1e8


@dataclass(frozen=True)
class DetectorReport:
    """Of the saved detector, on scenes of the held-out models."""

    samples: int
    recall: float
    precision: float
    held_out: bool  # whether all of them were

    def __str__(self) -> str:
        models = "held-out models" if self.held_out else "models that include some trained on"
        return f"{models}: it finds {self.recall:.0%} of them, and {self.precision:.0%} of its boxes are right"


@dataclass(frozen=True)
class ExactDetectorReport:
    samples: int
    recall: float  # of its proposals, before any mesh is fitted

    def __str__(self) -> str:
        return f"in new synthetic scenes, it proposes a box for {self.recall:.0%} of the objects that are half visible"


def train_detector(
    renders: Path | str, model: Path | str, settings: TrainingSettings | None = None, device: str = "auto"
) -> DetectorReport | ExactDetectorReport:
    """A stopped run resumes from its last checkpoint, and a finished one goes on if its budget is raised."""
    renders, model, settings = Path(renders), Path(model), settings or TrainingSettings()
    settings.refuse_others(SETTINGS, "is for training an encoder, and does not go with --detector")
    if not model.exists():
        raise SvpError(
            f"{model}: no such file; `make model` or `make train` makes the model that a detector is added to"
        )
    with closing(Model(model)) as saved:
        shards, chosen, folder = read_shards(renders, exact=True), Device.choose(device), cache_folder(model)
        objects = set(saved.description.categories if saved.description.estimator == "patches" else ())
    if objects != set(by_object(shards) if shards[0].spec.exact else ()):
        raise SvpError(f"{model}: it does not hold the same exact objects as {renders}; run `make model` first")
    # Blender's city has cars parked along its horizon.
    paths = [path for path in panorama_paths(renders) if path.stem != "city"] + background_photos(settings.backgrounds)
    if objects:
        return _train_exact(shards, model, settings, device, paths)
    settings = replace(settings, backbone=BACKBONE) if settings.backbone in DEFAULT_BACKBONES else settings
    if not all(shard.header.settings.get("random_views") for shard in shards):
        log.warning("%s holds a grid; `make renders ARGS='--random 400'` gives far better views to train on", renders)
    splits = split_shards(shards, replace(settings, categories=settings.categories or tuple(top_folders(shards))))
    classes = [split.category.lower() or ("vehicle" if shards[0].spec.on_road else "object") for split in splits]
    network, photos = Network(Recipe(settings.backbone, weights=settings.weights), len(classes)), Photos(paths)
    log.info("A detector of %s, from %s, on %s", ", ".join(classes), settings.backbone, chosen)

    with sole_writer(folder):
        trainer = Trainer(network, chosen, settings, folder / f"{_run_key(shards, settings, paths)}.detector")
        if trainer.progress < 1:
            scenes = Scenes(Renders([split.training for split in splits]), photos, [settings.seed])
            _write_sheet([scenes[index] for index in range(SHEET_SCENES)], model)
            trainer.train(scenes)
        log.info("Exporting the detector, after %s samples in %.1f min", f"{trainer.samples:,}", trainer.seconds / 60)
        made = {"samples_trained": trainer.samples, "minutes_trained": round(trainer.seconds / 60, 1)}
        store_detector(model, export_detector(trainer.average), classes, _portable(settings) | made)
    held_out = Scenes(Renders([split.held_out for split in splits], VALIDATION_BYTES), photos, [settings.seed, 1])
    with closing(Model(model)) as saved:
        detector = DenseDetector(saved, classes, None, False)
    scores = _recall_and_precision(detector, held_out)
    return DetectorReport(trainer.samples, *scores, all(split.holds_out for split in splits))


def _train_exact(
    shards: Sequence[Shard], model: Path, settings: TrainingSettings, device: str, photos: Sequence[Path]
) -> ExactDetectorReport:
    settings.refuse_others(set(SETTINGS) - {"backbone", "categories", "hold_out"}, "does not go with exact objects")
    objects, folder = by_object(shards), cache_folder(model)
    heaps = Heaps(Renders(list(objects.values())), Photos(photos), [settings.seed])
    log.info("A detector of %s", ", ".join(classes := [name.lower() for name in objects]))
    with sole_writer(folder):
        _write_sheet([heaps[index] for index in range(SHEET_SCENES)], model)
        trained = train_on_heaps(
            heaps, settings, device, Cache(folder / "detector", _run_key(shards, settings, photos))
        )
        made = {"samples_trained": trained.samples, "minutes_trained": round(trained.seconds / 60, 1)}
        store_detector(model, trained.onnx, classes, _portable(settings) | made)
    with closing(Model(model)) as saved:
        detector = ExactDetector(saved, classes, None, False)
        return ExactDetectorReport(trained.samples, proposed_share(detector, replace(heaps, seed=[settings.seed, 1])))


def _portable(settings: TrainingSettings) -> dict:
    return {name: getattr(value := getattr(settings, name), "name", value) for name in SETTINGS}


def _run_key(shards: Sequence[Shard], settings: TrainingSettings, photos: Sequence[Path]) -> str:
    """Changes with whatever would make a checkpoint another run's. The budget does not."""
    weights = settings.weights and digest(settings.weights.read_bytes())
    sources = sorted(path.name for path in photos), [asdict(shard.header) for shard in shards]
    return digest(json.dumps([_portable(replace(settings, minutes=1, samples=None)), weights, sources]))


def _recall_and_precision(detector: DenseDetector, scenes: Scenes) -> tuple[float, float]:
    found, right = list[bool](), list[bool]()
    for scene in (scenes[index] for index in range(VALIDATION_SCENES)):
        boxes = [detection.box or () for detection in detector(read_photo(scene.picture))]
        matches = overlaps(boxes, scene.boxes.clip(0, SIZE * 2)) >= 0.5
        found += matches.any(axis=0)[scene.shown >= LEAST_SHOWN].tolist()
        right += matches.any(axis=1).tolist()
    return float(np.mean(found or 0)), float(np.mean(right or 0))


def _write_sheet(scenes: Sequence[Scene | Heap], model: Path) -> None:
    pictures, outputs = [Image.fromarray(scene.picture) for scene in scenes], Outputs(model.parent)
    for picture, scene in zip(pictures, scenes, strict=True):
        for box in scene.boxes[scene.shown >= LEAST_SHOWN].tolist():
            ImageDraw.Draw(picture).rectangle(box, outline="lime")
    origin = f"{model.name}'s detector"
    with outputs.writing(path := outputs.claim(model.with_suffix(".scenes.jpg"), origin), origin) as partial:
        tile([(picture, "") for picture in pictures], 4, pictures[0].size).save(partial, "JPEG", quality=88)
    log.info("See what the detector sees in %s", path)
