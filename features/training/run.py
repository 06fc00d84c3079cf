"""Train a model from a folder of renders: the entry point."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

from features.backbones.dinov2 import SLIM
from features.cache import cache_folder, digest
from features.calibration import fit_calibration, run_trials
from features.device import Device
from features.synthesis.catalogue import Catalogue
from features.synthesis.samples import Mix, Synthesiser
from features.training.bank import TrainedBank
from features.training.data import Stream, background_photos, real_photos
from features.training.loop import Trainer
from features.training.settings import Ingredient, TrainingSettings
from features.training.sheet import write_sample_sheet
from features.training.slimming import TEACHER_SIZE, slimmed
from features.training.split import Split, split_shards
from features.training.start import starting_network
from features.training.validation import Validation, validate
from features.training.weights import export_network
from predict.encoder import Encoder
from predict.model import Description, Model, store_calibration, write_model
from predict.pipeline import Pipeline
from render.shard import Shard, panorama_paths, read_shards
from viewpoint.errors import SvpError
from viewpoint.geometry.crop import Crop
from viewpoint.geometry.vehicles import CAR_KEYPOINTS
from viewpoint.running.atomic import atomic_path, sole_writer
from viewpoint.running.terminal import log

SHEET_SAMPLES, VALIDATION_SAMPLES, SLIMMING_SAMPLES = 60, 192, 192
# Calibration takes a sample for every so many that were trained on, within these limits.
TRAINED_TO_ONE_TRIAL, TRIAL_LIMITS = 10, (64, 2000)


@dataclass(frozen=True)
class TrainingReport:
    samples: int
    minutes: float
    validation: dict[str, Validation]  # of the saved file, by category


def train_model(
    renders: Path | str, model: Path | str, settings: TrainingSettings | None = None, device: str = "auto"
) -> TrainingReport:
    """A stopped run resumes from its last checkpoint, and a finished one goes on if its budget is raised."""
    renders, model, settings = Path(renders), Path(model), settings or TrainingSettings()
    shards, chosen, folder = read_shards(renders), Device.choose(device), cache_folder(model)
    splits = split_shards(shards, settings)
    if not any(shard.header.settings.get("random_views") for shard in shards):
        log.warning("%s holds a grid; `make renders ARGS='--random 400'` gives far better views to train on", renders)
    keypoints = _keypoint_names([shard for split in splits for shard in split.training])
    photos, real = panorama_paths(renders) + background_photos(settings.backgrounds), real_photos(settings)
    network, recipe = starting_network(settings, [split.category for split in splits], keypoints)
    grey = Ingredient.COLOUR in settings.without or not all(shard.header.settings["colour"] for shard in shards)
    crop = Crop(network.backbone.size, grey=grey)
    occluded = 0 if Ingredient.OCCLUDERS in settings.without else Mix.occluded
    mix = Mix(occluded=occluded, backgrounds=Ingredient.BACKGROUNDS not in settings.without)
    mix = replace(mix, steepest_of=3) if settings.slim else mix  # a student loses the steep views first
    synthesisers = [Synthesiser(Catalogue(split.training, keypoints), crop, photos, mix) for split in splits]
    stream, teacher = Stream(synthesisers, [settings.seed], real), None
    if settings.slim:
        if not settings.start or (recipe.backbone, crop.size) != ("dinov2", TEACHER_SIZE):
            raise SvpError(f"--slim needs --from, with a dinov2 model that was trained at {TEACHER_SIZE} px")
        teacher, network = network, slimmed(network, [stream[index][0] for index in range(SLIMMING_SAMPLES)])
        recipe, crop = replace(recipe, backbone=SLIM), replace(crop, size=network.backbone.size)
    examiners = [Synthesiser(Catalogue(split.held_out, keypoints), crop, photos, Mix()) for split in splits]
    _announce(splits, recipe.backbone, crop, chosen)

    def report_progress() -> None:
        for number, (split, examiner) in enumerate(zip(splits, examiners, strict=True)):
            samples = [Stream([examiner], [settings.seed, 1])[index][0] for index in range(VALIDATION_SAMPLES)]
            scores = validate(network, chosen, samples, number)
            log.info("After %s samples, held-out %s: %s", f"{trainer.samples:,}", split.category or "models", scores)

    with sole_writer(folder):
        shown = [stream[index][0] for index in range(SHEET_SAMPLES)]
        write_sample_sheet(shown, keypoints, sheet := model.with_suffix(".samples.jpg"), folder)
        log.info("See what the network sees in %s", sheet)
        checkpoint = folder / f"{_run_key(shards, settings, photos)}.checkpoint"
        trainer = Trainer(network, chosen, settings, checkpoint, teacher)
        trainer.train(stream, report_progress)

        log.info("Exporting the encoder")
        encoder = export_network(network, Stream(examiners, [settings.seed])[0][0])
        bank = TrainedBank.encode(splits, Encoder(encoder, True, batched=False), crop, keypoints)
        made = _portable(settings) | {
            "backbone": recipe.backbone,
            "size": crop.size,
            "samples_trained": trainer.samples,
            "minutes_trained": round(trainer.seconds / 60, 1),
            "held_out": sorted({shard.header.cad for split in splits for shard in split.held_out}),
            "renders": shards[0].header.settings,
            "svp": version("svp"),
        }
        heads, meshes = [split.category for split in splits], map(Shard.mesh, bank.shards)
        description = Description(crop, "head", True, bank.cads, made, heads, keypoints=keypoints)
        count = min(max(trainer.samples // TRAINED_TO_ONE_TRIAL, TRIAL_LIMITS[0]), TRIAL_LIMITS[1])
        with atomic_path(model, folder) as partial:
            places = bank.keypoints if keypoints else None
            write_model(partial, description, encoder, bank.reduction, bank.labels, [bank.rows], meshes, places)
            with closing(Model(partial)) as saved:
                trials = {
                    split.category: run_trials(Pipeline(saved, category=split.category or None), examiner, count)
                    for split, examiner in zip(splits, examiners, strict=True)
                }
            store_calibration(partial, fit_calibration([trial for own in trials.values() for trial in own]))
        for other in set(folder.glob("*.checkpoint")) - {checkpoint}:
            other.unlink()
    return TrainingReport(trainer.samples, trainer.seconds / 60, {n: Validation.of(own) for n, own in trials.items()})


def _keypoint_names(shards: Sequence[Shard]) -> list[str]:
    names = {name for shard in shards if (own := shard.keypoints()) for name in own.names}
    return [name for name in CAR_KEYPOINTS if name in names] + sorted(names - set(CAR_KEYPOINTS))


def _announce(splits: Sequence[Split], backbone: str, crop: Crop, device: Device) -> None:
    log.info("Backbone: %s at %d px, on %s", backbone, crop.size, device)
    for split in splits:
        training, held_out = ({shard.header.cad for shard in own} for own in (split.training, split.held_out))
        log.info("Training on %d %s, validating on %d", len(training), split.category or "CAD models", len(held_out))


def _portable(settings: TrainingSettings) -> dict:
    """With only the last part of each path, as a model file gets passed on."""
    return {name: value.name if isinstance(value, Path) else value for name, value in asdict(settings).items()}


def _run_key(shards: Sequence[Shard], settings: TrainingSettings, photos: Sequence[Path]) -> str:
    """Changes with whatever would make a checkpoint another run's. The budget and the bank do not."""
    files = [digest(path.read_bytes()) for path in (settings.start, settings.weights, settings.photos) if path]
    learning = _portable(replace(settings, minutes=1, samples=None, bank=()))
    learning = {name: value for name, value in learning.items() if value is not False}  # a switch that is off
    return digest(json.dumps([learning, files, [path.name for path in photos], [asdict(s.header) for s in shards]]))
