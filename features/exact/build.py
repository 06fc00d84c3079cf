"""Build a model of exact objects. Each is encoded and tried by itself, so a rebuild does only those that are new."""

import json
from collections import Counter
from dataclasses import asdict, fields
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

import numpy as np

from features.bank import cad_of
from features.cache import Cache, digest
from features.exact.calibration import fit_calibrations, run_trials, synthetic_photo
from features.exact.templates import PatchEncoder, make_templates
from features.exact.views import Renders
from features.recipe import Recipe
from features.replacing import cache_folder, keep_if_trained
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

DIMENSIONS, PADDING_SHARE = 64, 0.066
# An object is tried once for so many of its renders, within these limits, and against this many of the others.
VIEWS_A_TRIAL, TRIAL_LIMITS, IMPOSTORS = 4, (12, 72), 3
EXPORT_EXAMPLES = 4  # renders, and as many synthetic photos


def build_exact_model(
    shards: list[Shard], model: Path, recipe: Recipe, device: str, scheduler: str | None
) -> tuple[int, int]:
    """Returns how many renders it holds, and how many of them were encoded now."""
    if recipe.network != "dinov2" or recipe.layer or recipe.categories or recipe.dimensions == 0:
        raise SvpError("exact objects use dinov2, reduced, and each is its own category; leave those options out")
    by_cad = {cad: list(parts) for cad, parts in groupby(shards, lambda shard: shard.header.cad)}
    names, folder = _category_names(list(by_cad)), cache_folder(model)
    photos, dimensions = panorama_paths(shards[0].path.parent), recipe.dimensions or DIMENSIONS
    with sole_writer(folder), start_workers(core_count(), scheduler) as workers:
        encode, made = _encoder(recipe, shards[:1], photos, folder.absolute(), device)
        cache, objects, labels, encoded = encode.cache, list[ExactObject](), [], 0
        renders = [Renders(parts, encode.crop) for parts in by_cad.values()]
        keys = [digest(json.dumps([asdict(parts[0].header), dimensions])) for parts in by_cad.values()]
        for cad, (rendered, key) in enumerate(zip(renders, keys, strict=True)):
            if any(cache.load(name) is None for name in _parts(key)):
                _store_templates(rendered, key, encode, photos, dimensions, workers)
                encoded += rendered.count
            views, *arrays = (np.asarray(cache.load(name)) for name in _parts(key))
            objects.append(ExactObject(rendered.mesh(), rendered.shards[0].spec.symmetries, Templates(*arrays)))
            views = views.repeat(np.diff(objects[-1].templates.starts))
            labels.append(
                np.rec.fromarrays((*rendered.read("viewpoints")[views].T, np.full(len(views), cad), views), LABELS)
            )
        trials = []
        for cad, name in enumerate(names):
            others = [*range(cad + 1, len(names)), *range(cad)][:IMPOSTORS]
            trials.append(key := "trials-" + digest(" ".join(keys[number] for number in (cad, *others))))
            if cache.load(key) is None:
                count = int(np.clip(renders[cad].count // VIEWS_A_TRIAL, *TRIAL_LIMITS))
                cache[key] = run_trials(name, objects[cad], [objects[n].shape for n in others], encode, photos, count)
        cads = [cad_of(parts[0], name) for parts, name in zip(by_cad.values(), names, strict=True)]
        made |= {"dimensions": dimensions, "renders": shards[0].header.settings, "svp": version("svp")}
        with atomic_path(model, folder) as partial:
            description = Description(encode.crop, "patches", True, cads, made)
            _write(partial, description, cache, objects, np.concatenate(labels), [cache[key] for key in trials])
            keep_if_trained(model, made)
        cache.keep_only(["encoder", *trials, *(name for key in keys for name in _parts(key))])
    return sum(rendered.count for rendered in renders), encoded


def _category_names(cads: list[str]) -> list[str]:
    """Each is named like its file, and with its folder only where that is needed."""
    uses = Counter(cad.rpartition("/")[2].lower() for cad in cads)
    names = [cad if uses[(stem := cad.rpartition("/")[2]).lower()] > 1 else stem for cad in cads]
    for name in (name for name, count in Counter(map(str.lower, names)).items() if count > 1):
        raise SvpError(f"two objects are named {name}, in any letter case; rename one of their CAD files")
    return names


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
    from features.backbones import load_backbone  # only these need torch
    from features.export import export_encoder

    if (recipe.size or 0) % PATCH:
        raise SvpError(f"the size must be a multiple of {PATCH} pixels")
    backbone = load_backbone(recipe, patches=True)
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
        store_arrays(path, {f"templates/{cad}/{name}": values for name, values in arrays.items()})
