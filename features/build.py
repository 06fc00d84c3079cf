"""Build a model from a folder of renders: the stage's entry point."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, astuple, dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from features.backbones import load_backbone
from features.bank import Bank
from features.cache import Cache, cache_folder, digest
from features.calibration import fit_calibration, run_trials
from features.device import Device
from features.encoding import PieceEncoder, weights_digest
from features.export import export_encoder
from features.recipe import Recipe
from features.reduction import MOST_DIMENSIONS
from features.synthesis.catalogue import Catalogue
from features.synthesis.samples import Mix, Synthesiser
from predict.estimate.confidence import Calibration
from predict.model import LABELS, Cad, Description, Model, store_calibration, write_model
from predict.pipeline import Pipeline
from render.shard import Shard, panorama_paths, read_shards
from viewpoint.errors import SvpError
from viewpoint.geometry.crop import Crop
from viewpoint.running.atomic import atomic_path, sole_writer
from viewpoint.running.parallel import core_count
from viewpoint.running.terminal import log
from viewpoint.running.workers import start_workers

# A frozen network is tried on easier photos than a trained one learns from.
TRIAL_MIX = Mix(empty=0.12, close_ups=0.12, overturned=0, occluded=0.15, tilted=False)
TRIAL_LIMITS, MOST_TRIAL_SHARDS = (48, 384), 64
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
    model, recipe = Path(model), recipe or Recipe()
    if not 0 <= (recipe.dimensions or 0) <= MOST_DIMENSIONS:
        raise SvpError(f"dimensions must lie between 1 and {MOST_DIMENSIONS:,}, or be 0 for no reduction")
    shards, chosen = read_shards(Path(renders).absolute()), Device.choose("cpu" if scheduler else device)
    folder = cache_folder(model)
    backbone = load_backbone(recipe)
    recipe, weights = replace(recipe, weights=recipe.weights and recipe.weights.absolute()), weights_digest(backbone)
    place = "Dask's workers" if scheduler else chosen if chosen.is_gpu else "CPU (ONNX Runtime)"
    log.info("Backbone: %s, layer %s, on %s", recipe.backbone, backbone.layer, place)
    crop = Crop(backbone.size, grey=not all(shard.header.settings["colour"] for shard in shards))
    identity = {"backbone": recipe.backbone.lower(), "layer": backbone.layer, "weights": weights}
    threads = min(core_count(), GPU_READERS) if chosen.is_gpu else core_count()
    with sole_writer(folder), start_workers(threads, scheduler) as crew:
        cache = Cache(folder.absolute(), digest(json.dumps([identity, asdict(crop)])))
        # First, so that a backbone that cannot be exported fails before hours of encoding.
        if cache.load("encoder") is None:
            log.info("Exporting the encoder")
            cache["encoder"] = np.frombuffer(export_encoder(backbone, crop(*next(shards[0].pictures([0])))), np.uint8)
        bank = Bank(shards, PieceEncoder(recipe, weights, device, crop, cache), backbone.dimensions, crew)
        firsts = [shard for shard in shards if shard.header.first_view == 0]
        cads = [Cad(s.header.cad, s.header.settings["distance"], s.header.fingerprint, "", s.spec) for s in firsts]
        made = identity | {
            "dimensions": backbone.dimensions,
            "renders": shards[0].header.settings,
            "svp": version("svp"),
        }
        description, labels = Description(crop, "bank", backbone.refine, cads, made), _labels(shards, cads)
        meshes = (shard.mesh() for shard in firsts)
        fitted = "calibration-" + digest(" ".join(bank.cached_names))
        with atomic_path(model, folder) as partial:
            write_model(partial, description, cache["encoder"].tobytes(), bank.reduction, labels, bank.blocks(), meshes)
            if cache.load(fitted) is None:
                cache[fitted] = np.array(astuple(_calibrate(partial, shards)))
            store_calibration(partial, Calibration(*cache[fitted].tolist()))
        cache.keep_only(["encoder", fitted, *bank.cached_names])
    return BuildReport(len(labels), bank.views_encoded)


def _calibrate(path: Path, shards: Sequence[Shard]) -> Calibration:
    chosen = [shards[index] for index in np.random.default_rng(0).permutation(len(shards))[:MOST_TRIAL_SHARDS]]
    with closing(Model(path)) as model:
        if len(model.description.cads) == 1:
            log.warning("with one CAD model none can be left out to calibrate on, so confidence may run high")
        synthesiser = Synthesiser(
            Catalogue(chosen), model.description.crop, panorama_paths(shards[0].path.parent), TRIAL_MIX
        )
        count = int(np.clip(len(model.labels) // 2, *TRIAL_LIMITS))
        return fit_calibration(run_trials(Pipeline(model), synthesiser, count))


def _labels(shards: Sequence[Shard], cads: Sequence[Cad]) -> np.ndarray:
    numbers, parts = {cad.name: number for number, cad in enumerate(cads)}, []
    for shard in shards:
        part = np.empty(shard.header.view_count, LABELS)
        part["azimuth"], part["elevation"] = shard.read("viewpoints").T
        part["cad"], part["view"] = numbers[shard.header.cad], shard.header.first_view + np.arange(len(part))
        parts.append(part)
    return np.concatenate(parts)
