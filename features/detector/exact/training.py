"""Train the head on a store of heaps, and export it with its backbone."""

import shutil
from typing import NamedTuple

import numpy as np
import torch

from features.backbones import dinov2, load_backbone
from features.cache import Cache, digest
from features.detector.exact.heap import SIDE, Example, Heaps
from features.detector.exact.network import Head, Network, fit_projection
from features.device import Device
from features.exact.photo_store import PhotoStore
from features.exact.templates import PatchEncoder
from features.export import export_encoder, quantise
from features.recipe import Recipe
from features.training.settings import TrainingSettings
from predict.detect.candidates import PICTURE
from predict.detect.exact import ExactDetector
from predict.exact.templates import PATCH
from predict.exporting import exporting, to_onnx
from viewpoint.formats.photo import read_photo
from viewpoint.geometry.boxes import overlaps
from viewpoint.geometry.crop import Crop
from viewpoint.running.parallel import core_count, map_in_order
from viewpoint.running.terminal import log

BATCH_SIZE, EXPORT_EXAMPLES, VALIDATION_SCENES = 6, 4, 16


class Trained(NamedTuple):
    onnx: bytes
    samples: int
    seconds: float


def train_on_heaps(heaps: Heaps, settings: TrainingSettings, device: str, cache: Cache) -> Trained:
    """The result stays in the cache, so that a model that is built again gets it back at once."""
    names = [f"{part}-{digest(str((settings.minutes, settings.samples)))}" for part in ("detector", "effort")]
    if cache.load(names[1]) is None:
        work = Cache(cache.folder / "scenes", cache.key)
        work.folder.mkdir(parents=True, exist_ok=True)
        onnx, *effort = _trained(heaps, settings, device, work)
        cache[names[0]], cache[names[1]] = np.frombuffer(onnx, np.uint8), np.array(effort)
        shutil.rmtree(work.folder)
        cache.keep_only(names)
    samples, seconds = cache[names[1]].tolist()
    return Trained(cache[names[0]].tobytes(), int(samples), seconds)


def _trained(heaps: Heaps, settings: TrainingSettings, device: str, cache: Cache) -> Trained:
    backbone = load_backbone(Recipe(weights=settings.weights), dinov2.load_scenes)
    pictures = [heaps[index].picture for index in range(EXPORT_EXAMPLES)]
    if cache.load("encoder") is None:
        cache["encoder"] = np.frombuffer(export_encoder(backbone, pictures, [1] * len(pictures)), np.uint8)
    encode = PatchEncoder(cache, Crop(SIDE), device)

    def example(index: int) -> Example:
        scene = heaps[index]
        return Example(encode(scene.picture), *heaps.targets(scene))

    store = PhotoStore.filled(cache, "Scenes", example, fit_projection, settings)
    torch.manual_seed(settings.seed)
    head = Head(len(heaps.renders.by_class))
    seconds = store.train(head, BATCH_SIZE, Device.choose(device), settings.minutes)
    log.info("Exporting the detector")
    network = Network(backbone, store.projection, head.cpu(), store.rows).eval().requires_grad_(False)
    quantise(backbone, [torch.from_numpy(np.stack(pictures))])
    sides = {axis: PATCH * torch.export.Dim(f"patches{axis}", min=2, max=512) for axis in (0, 1)}
    with exporting("the detector"):
        picture = {PICTURE: torch.zeros(5 * PATCH, 7 * PATCH, 3, dtype=torch.uint8)}
        onnx = to_onnx(network, picture, ["boxes", "probabilities", "likenesses"], sides).SerializeToString()
    return Trained(onnx, len(store.rows), seconds)


def proposed_share(detector: ExactDetector, heaps: Heaps) -> float:
    """Of the objects that are half visible, in scenes that are laid four to a picture, as large as a photo."""

    def found(first: int) -> list[bool]:
        scenes = [heaps[first + number] for number in range(4)]
        picture = np.vstack([np.hstack([one.picture for one in row]) for row in (scenes[:2], scenes[2:])])
        proposals = [[one.box or () for one in some] for some in detector.propose(read_photo(picture))]
        return [
            bool((overlaps(box + SIDE * np.tile(divmod(number, 2)[::-1], 2), proposals[category]) >= 0.5).any())
            for number, one in enumerate(scenes)
            for box, category in zip(one.boxes[one.shown >= 0.5], one.categories[one.shown >= 0.5], strict=True)
        ]

    return float(np.concatenate(list(map_in_order(found, range(0, VALIDATION_SCENES, 4), core_count()))).mean())
