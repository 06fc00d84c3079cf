"""Build a model from a folder of renders: the stage's entry point."""

import json
from contextlib import closing
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path

import numpy as np

from features import shipped
from features.bank import Bank
from features.cache import Cache, digest
from features.calibration import fit_calibration, run_trials
from features.categories import by_category, top_folders
from features.encoding import PieceEncoder, runtime_device
from features.exact.build import build_exact_model
from features.recipe import Recipe
from features.reduction import MOST_DIMENSIONS
from features.replacing import cache_folder
from features.synthesis.catalogue import Catalogue
from features.synthesis.samples import Mix, Synthesiser
from predict.estimate.confidence import Calibration
from predict.model import FORMAT, SHIPPED_MODEL, Description, Model, store_calibration
from render.shard import Shard, panorama_paths, read_shards
from viewpoint.errors import SvpError
from viewpoint.geometry.crop import Crop
from viewpoint.running.atomic import sole_writer
from viewpoint.running.parallel import core_count
from viewpoint.running.terminal import log
from viewpoint.running.workers import start_workers

# A frozen network is tried on easier images than a trained one learns from.
FROZEN_MIX = Mix(empty=0.12, close_ups=0.12, overturned=0, occluded=0.15, tilted=False, harsh=False)
TRIAL_LIMITS, MOST_TRIAL_SHARDS = (48, 384), 64
EXPORT_EXAMPLES = 3  # renders, and as many synthetic images
GPU_READERS = 4


@dataclass(frozen=True)
class BuildReport:
    rows: int
    views_encoded: int  # by this run


def build_model(
    renders: Path | str,
    model: Path | str,
    recipe: Recipe | None = None,
    device: str = "auto",
    scheduler: str | None = None,
) -> BuildReport:
    """An interrupted build resumes, and a rebuild encodes only new renders."""
    model, recipe, shards = Path(model), recipe or Recipe(), read_shards(Path(renders).absolute(), exact=True)
    if not 0 <= (recipe.dimensions or 0) <= MOST_DIMENSIONS:
        raise SvpError(f"dimensions must lie between 1 and {MOST_DIMENSIONS:,}, or be 0 for no reduction")
    if shards[0].spec.exact:
        built = build_exact_model(shards, model, recipe, device, scheduler)
        return BuildReport(built.views, built.views_encoded)
    categories, folder = by_category(shards, recipe.categories or top_folders(shards)), cache_folder(model)
    shards = [shard for members in categories.values() for shard in members]
    prepare = _with_shipped if shipped.is_chosen(recipe, categories) else _with_pretrained
    with sole_writer(folder):
        description, encoder = prepare(recipe, shards, folder.absolute(), device, bool(scheduler))
        threads = core_count() if encoder.device == "cpu" else min(core_count(), GPU_READERS)
        with start_workers(threads, scheduler) as workers:
            bank = Bank(categories, description, encoder, workers)
        fitted, cache = "calibration-" + digest(" ".join(bank.cached_names)), encoder.cache
        bank.cached_names.append(fitted)
        with bank.writing(model) as partial:
            if cache.load(fitted) is None:
                cache[fitted] = np.array(astuple(_calibrate(partial, shards)))
            store_calibration(partial, Calibration(*cache[fitted].tolist()))
    return BuildReport(len(bank), bank.views_encoded)


def _with_shipped(
    recipe: Recipe, shards: list[Shard], folder: Path, device: str, remote: bool
) -> tuple[Description, PieceEncoder]:
    """Photos keep their colour, which helps, even where the renders are grey: the encoder was trained on both."""
    with closing(Model(SHIPPED_MODEL)) as model:
        description, cache = model.description, Cache(folder, digest(model.onnx))
    device = device if remote else runtime_device(model.onnx, description.crop, device)
    log.info("Backbone: shipped, on %s (ONNX Runtime)", "Dask's workers" if remote else device.upper())
    cache["encoder"] = np.frombuffer(model.onnx, np.uint8)
    dimensions = shipped.DIMENSIONS if recipe.dimensions is None else recipe.dimensions
    made = {"backbone": "shipped", "architecture": description.recipe["backbone"], "dimensions": dimensions}
    description = replace(description, estimator="bank", recipe=made, classes=[])
    return description, PieceEncoder(cache, description.crop, device)


def _with_pretrained(
    recipe: Recipe, shards: list[Shard], folder: Path, device: str, remote: bool
) -> tuple[Description, PieceEncoder]:
    from features.backbones import load_backbone  # only these need torch
    from features.cuda import Pretrained
    from features.device import Device
    from features.export import export_encoder

    recipe = replace(recipe, weights=recipe.weights and recipe.weights.absolute())
    chosen, backbone = Device.choose("cpu" if remote else device), load_backbone(recipe)
    place = "Dask's workers" if remote else chosen if chosen.is_gpu else "CPU (ONNX Runtime)"
    log.info("Backbone: %s, layer %s, on %s", recipe.network, backbone.layer, place)
    crop = Crop(backbone.size, grey=not all(shard.header.settings["colour"] for shard in shards))
    identity = {"backbone": recipe.network, "layer": backbone.layer, "weights": backbone.digest()}
    cache = Cache(folder, digest(json.dumps([identity, asdict(crop), FORMAT.version])))
    # First, so that a backbone that cannot be exported fails before hours of encoding.
    if cache.load("encoder") is None:
        log.info("Exporting the encoder")
        synthesiser, rng = _synthesiser(shards, crop, FROZEN_MIX), np.random.default_rng(0)
        views = shards[0].pictures(rng.integers(shards[0].header.view_count, size=EXPORT_EXAMPLES).tolist())
        crops = [example for view in views for example in (crop(*view), synthesiser.sample(rng).crop)]
        cache["encoder"] = np.frombuffer(export_encoder(backbone, crops, [1] * len(crops)), np.uint8)
    description = Description(crop, "bank", backbone.refine, [], identity | {"dimensions": backbone.dimensions})
    pretrained = Pretrained(recipe, identity["weights"], backbone if chosen.is_gpu else None)
    return description, PieceEncoder(cache, crop, device if remote or chosen.is_gpu else "cpu", pretrained)


def _calibrate(path: Path, shards: list[Shard]) -> Calibration:
    with closing(Model(path)) as model:
        description, count = model.description, int(np.clip(len(model.labels) // 2, *TRIAL_LIMITS))
        if len(description.cads) == 1:
            log.warning("with one CAD model none can be left out to calibrate on, so confidence may run high")
        synthesiser = _synthesiser(
            shards, description.crop, Mix(harsh=description.finds_box) if description.heads else FROZEN_MIX
        )
        fitted = fit_calibration(run_trials(model, "", synthesiser, count))
    if not description.heads:
        return fitted
    with closing(Model(SHIPPED_MODEL)) as model:  # presence is its head's, whatever the bank
        return replace(fitted, presence=model.calibration.presence)


def _synthesiser(shards: list[Shard], crop: Crop, mix: Mix) -> Synthesiser:
    chosen = [shards[index] for index in np.random.default_rng(0).permutation(len(shards))[:MOST_TRIAL_SHARDS]]
    return Synthesiser(Catalogue(chosen), crop, panorama_paths(shards[0].path.parent), mix)
