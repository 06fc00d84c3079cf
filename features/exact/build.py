"""Build a model of exact objects. Each is encoded and tried by itself, so a rebuild does only those that are new."""

import json
from dataclasses import asdict, dataclass, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from features.bank import cad_of
from features.cache import Cache, digest
from features.categories import by_object
from features.exact.calibration import fit_calibrations, run_trials, synthetic_photo
from features.exact.templates import PatchEncoder, make_templates
from features.exact.views import Renders
from features.recipe import Recipe
from features.replacing import cache_folder, keep_if_trained
from predict.exact.decoder import Decoder
from predict.exact.objects import STORED, ExactObject
from predict.exact.shape import Shape
from predict.exact.templates import PATCH, Templates
from predict.model import FORMAT, LABELS, Description, store_arrays, write_model
from render.shard import Shard, on_backdrop, panorama_paths
from viewpoint.errors import SvpError
from viewpoint.geometry.crop import BACKDROP, Crop
from viewpoint.running.atomic import atomic_path, sole_writer
from viewpoint.running.parallel import core_count
from viewpoint.running.terminal import log
from viewpoint.running.workers import Workers, start_workers

if TYPE_CHECKING:
    from features.exact.training import DecoderTraining

DIMENSIONS, PADDING_SHARE = 64, 0.066
# An object is tried once for so many of its renders, within these limits, and against this many of the others.
VIEWS_A_TRIAL, TRIAL_LIMITS, IMPOSTORS = 4, (12, 72), 3
EXPORT_EXAMPLES = 4  # renders, and as many synthetic photos


@dataclass(frozen=True)
class Built:
    views: int
    views_encoded: int  # by this run
    recipe: dict[str, Any]
    within_tolerance: dict[str, float]  # the share of each object's synthetic photos, whose rotation is right


def build_exact_model(
    shards: list[Shard],
    model: Path,
    recipe: Recipe,
    device: str,
    scheduler: str | None = None,
    training: "DecoderTraining | None" = None,
) -> Built:
    if recipe.network != "dinov2" or recipe.layer or recipe.categories or recipe.dimensions == 0:
        raise SvpError("exact objects use dinov2, reduced, and each is its own category; leave those options out")
    named, folder = by_object(shards), cache_folder(model)
    photos, dimensions = panorama_paths(shards[0].path.parent), recipe.dimensions or DIMENSIONS
    with sole_writer(folder), start_workers(core_count(), scheduler) as workers:
        encode, made = _encoder(recipe, shards[:1], photos, folder.absolute(), device)
        cache, renders = encode.cache, [Renders(parts, encode.crop) for parts in named.values()]
        keys = [digest(json.dumps([asdict(parts[0].header), dimensions])) for parts in named.values()]
        new = [cad for cad, key in enumerate(keys) if any(cache.load(name) is None for name in _parts(key))]
        for cad in new:
            _store_templates(renders[cad], keys[cad], encode, photos, dimensions, workers)
        objects, labels = zip(*(_stored(cad, renders[cad], key, cache) for cad, key in enumerate(keys)), strict=True)
        kept, finished, trials, spent = ["encoder", *(name for key in keys for name in _parts(key))], [], [], []
        for cad, name in enumerate(named):
            subject, group = objects[cad], [*range(cad, len(named)), *range(cad)][: 1 + IMPOSTORS]
            key = digest(" ".join([*(keys[number] for number in group), *([training.key] if training else [])]))
            kept += [f"trials-{key}", f"decoder-{key}", f"spent-{key}"]
            if training:
                if cache.load(f"spent-{key}") is None:
                    onnx, *effort = training(key, [(objects[n], renders[n]) for n in group], encode, photos)
                    cache[f"decoder-{key}"], cache[f"spent-{key}"] = np.frombuffer(onnx, np.uint8), np.array(effort)
                subject = replace(subject, decoder=Decoder(cache[f"decoder-{key}"].tobytes()))
                spent.append(cache[f"spent-{key}"])
            if cache.load(f"trials-{key}") is None:
                count = int(np.clip(renders[cad].count // VIEWS_A_TRIAL, *TRIAL_LIMITS))
                others = [objects[number].shape for number in group[1:]]
                cache[f"trials-{key}"] = run_trials(name, subject, others, encode, photos, count)
            finished.append(subject)
            trials.append(cache[f"trials-{key}"])
        made |= {"dimensions": dimensions, "renders": shards[0].header.settings, "svp": version("svp")}
        if training:
            samples, seconds = np.sum(spent, axis=0).tolist()
            made |= {"run": training.key, "samples_trained": int(samples), "minutes_trained": round(seconds / 60, 1)}
        with atomic_path(model, folder) as partial:
            cads = [cad_of(parts[0], name) for name, parts in named.items()]
            description = Description(encode.crop, "patches", True, cads, made)
            _write(partial, description, cache, finished, np.concatenate(labels), trials)
            keep_if_trained(model, made)
        cache.keep_only(kept)
    right = {name: float(rows[rows[:, 0] > 0, 1].mean()) for name, rows in zip(named, trials, strict=True)}
    return Built(sum(one.count for one in renders), sum(renders[cad].count for cad in new), made, right)


def _stored(cad: int, renders: Renders, key: str, cache: Cache) -> tuple[ExactObject, np.ndarray]:
    """The object, and a label for each of its templates' patches."""
    views, *arrays = (np.asarray(cache.load(name)) for name in _parts(key))
    subject = ExactObject(renders.mesh(), renders.shards[0].spec.symmetries, Templates(*arrays))
    views = views.repeat(np.diff(subject.templates.starts))
    return subject, np.rec.fromarrays((*renders.read("viewpoints")[views].T, np.full(len(views), cad), views), LABELS)


def _parts(key: str) -> list[str]:
    return [f"{key}-{name}" for name in ("views", *(field.name for field in fields(Templates)))]


def _store_templates(
    renders: Renders, key: str, encode: PatchEncoder, photos: list[Path], dimensions: int, workers: Workers
) -> None:
    templates, views = make_templates(renders, encode, photos, dimensions, workers)
    for name, values in zip(_parts(key), (views, *vars(templates).values()), strict=True):
        encode.cache[name] = values


def _encoder(
    recipe: Recipe, shards: list[Shard], photos: list[Path], folder: Path, device: str
) -> tuple[PatchEncoder, dict[str, object]]:
    from features.backbones import dinov2, load_backbone  # only these need torch
    from features.export import export_encoder

    if (recipe.size or 0) % PATCH:
        raise SvpError(f"the size must be a multiple of {PATCH} pixels")
    backbone = load_backbone(recipe, dinov2.load_patches)
    crop = Crop(backbone.size, round(PADDING_SHARE * backbone.size), grey=False)
    identity = {"backbone": recipe.network, "layer": backbone.layer, "weights": backbone.digest()}
    cache = Cache(folder, digest(json.dumps([identity, asdict(crop), FORMAT.version])))
    log.info("Backbone: %s, %s, for exact objects", recipe.network, backbone.layer)
    if cache.load("encoder") is None:
        log.info("Exporting the encoder")
        renders, rng, crops = Renders(shards, crop), np.random.default_rng(0), []
        shape, numbers = Shape.of(renders.mesh()), rng.integers(shards[0].header.view_count, size=EXPORT_EXAMPLES)
        for view in renders.turned(numbers.tolist(), shape, turns=1):
            frame, box, _ = synthetic_photo(shape, view.placement.R, photos, rng)
            crops += [np.asarray(on_backdrop(view.image, view.mask, BACKDROP)), crop(frame.pixels, box)]
        cache["encoder"] = np.frombuffer(export_encoder(backbone, crops, [1] * len(crops)), np.uint8)
    return PatchEncoder(cache, crop, device), dict(identity)


def _write(
    path: Path,
    description: Description,
    cache: Cache,
    objects: list[ExactObject],
    labels: np.ndarray,
    trials: list[np.ndarray],
) -> None:
    bank, meshes = (item.templates.descriptors for item in objects), (item.mesh for item in objects)
    write_model(path, description, cache["encoder"].tobytes(), None, labels, bank, meshes)
    for cad, (item, calibration) in enumerate(zip(objects, fit_calibrations(trials), strict=True)):
        arrays = {name: getattr(item.templates, name) for name in STORED} | {"calibration": calibration}
        arrays |= {"decoder": np.frombuffer(item.decoder.onnx, np.uint8)} if item.decoder else {}
        store_arrays(path, {f"templates/{cad}/{name}": values for name, values in arrays.items()})
