"""Train a model from a folder of renders: the entry point."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from features.backbones.dinov2 import SLIM
from features.bank import Bank
from features.cache import Cache, digest
from features.calibration import fit_calibration, run_trials
from features.categories import by_object, folder_of
from features.device import Device
from features.encoding import PieceEncoder
from features.exact.build import build_exact_model
from features.exact.training import DecoderTraining
from features.export import export_encoder
from features.recipe import Recipe
from features.reduction import MOST_APPEARANCE, VIEW_WIDTH
from features.replacing import cache_folder
from features.synthesis.catalogue import Catalogue
from features.synthesis.samples import Mix, Sample, Synthesiser
from features.training.data import Stream, background_photos, real_photos
from features.training.distillation import TEACHER_SIZE, pruned
from features.training.head import Targets
from features.training.loop import Trainer
from features.training.settings import Ingredient, TrainingSettings
from features.training.sheet import write_sample_sheet
from features.training.split import Split, learnt_classes, split_shards
from features.training.start import starting_network
from features.training.validation import ExactValidation, Validation, finds_boxes, validate
from predict.model import FORMAT, Description, Model, store_calibration
from render.shard import Shard, panorama_paths, read_shards
from viewpoint.errors import SvpError
from viewpoint.geometry.crop import Crop
from viewpoint.geometry.vehicles import CAR_KEYPOINTS
from viewpoint.running.atomic import sole_writer
from viewpoint.running.parallel import core_count
from viewpoint.running.terminal import log
from viewpoint.running.workers import Workers

SHEET_SAMPLES, VALIDATION_SAMPLES, PRUNING_SAMPLES, EXPORT_SAMPLES = 60, 192, 192, 32
LONG_RUN = 30_000  # samples
BANK_VIEWS = 2400  # a category
# Calibration takes a sample for every so many that were trained on, within these limits.
TRAINED_TO_ONE_TRIAL, TRIAL_LIMITS = 10, (64, 2000)
# In log odds. Calibration's empty scenes have backgrounds that were trained on, and new ones fool a head more often.
PRESENCE_DOUBT = 1.0


@dataclass(frozen=True)
class TrainingReport:
    samples: int
    minutes: float
    validation: Mapping[str, Validation | ExactValidation]  # of the saved file, by category
    validated_on: dict[str, str]  # likewise


def train_model(
    renders: Path | str, model: Path | str, settings: TrainingSettings | None = None, device: str = "auto"
) -> TrainingReport:
    """A stopped run resumes from its last checkpoint, and a finished one goes on if its budget is raised."""
    renders, model, settings = Path(renders), Path(model), settings or TrainingSettings()
    shards, chosen, folder = read_shards(renders.absolute(), exact=True), Device.choose(device), cache_folder(model)
    if shards[0].spec.exact:
        return _train_exact(shards, model, settings, device)
    splits = split_shards(shards, settings)
    if not any(shard.header.settings.get("random_views") for shard in shards):
        log.warning("%s holds a grid; `make renders ARGS='--random 400'` gives far better views to train on", renders)
    heads = [split.category for split in splits]
    keypoints = _keypoint_names([shard for split in splits for shard in split.training])
    photos = panorama_paths(renders) + background_photos(settings.backgrounds)
    real = real_photos(settings.photos, heads)
    classes = [] if settings.categories else learnt_classes(splits[0].training)
    network, recipe = starting_network(settings, heads, Targets(keypoints, classes, settings.metres))
    grey = Ingredient.COLOUR in settings.without or not all(shard.header.settings["colour"] for shard in shards)
    crop, mix, teacher = Crop(network.backbone.size, grey=grey), _mix(settings, chosen), None
    synthesisers = [Synthesiser(Catalogue(split.training, keypoints), crop, photos, mix) for split in splits]
    stream = Stream(synthesisers, [settings.seed], real)
    if settings.slim:
        if not settings.start or (recipe.network, crop.size) != ("dinov2", TEACHER_SIZE):
            raise SvpError(f"--slim needs --from, with a dinov2 model that was trained at {TEACHER_SIZE} px")
        teacher, network = network, pruned(network, stream.first(PRUNING_SAMPLES))
        recipe, crop = replace(recipe, backbone=SLIM), replace(crop, size=network.backbone.size)
    held_out = {
        s.category: Synthesiser(Catalogue(s.held_out, keypoints), crop, photos, Mix(harsh=mix.harsh)) for s in splits
    }
    log.info("Backbone: %s at %d px, on %s", recipe.network, crop.size, chosen)

    @cache
    def validation_samples(category: str) -> list[Sample]:
        return Stream([held_out[category]], [settings.seed, 1]).first(VALIDATION_SAMPLES)

    def report_progress() -> None:
        for head, split in enumerate(splits):
            scores = validate(network, chosen, validation_samples(split.category), head)
            log.info("After %s samples, %s: %s", f"{trainer.samples:,}", split.validated_on, scores)

    with sole_writer(folder):
        write_sample_sheet(stream.first(SHEET_SAMPLES), keypoints, model)
        checkpoint = folder / f"{_run_key(shards, settings, photos)}.checkpoint"
        trainer = Trainer(network, chosen, settings, checkpoint, teacher)
        trainer.train(stream, report_progress)

        # Measured, as a run whose budget was raised may have had few harsh samples.
        finds_box = mix.harsh and all(
            finds_boxes(network, chosen, validation_samples(category), head) for head, category in enumerate(heads)
        )
        log.info("Exporting the encoder")
        examples = Stream(list(held_out.values()), [settings.seed], real).first(EXPORT_SAMPLES)
        onnx = export_encoder(network, [sample.crop for sample in examples], [sample.aspect for sample in examples])
        encoder = PieceEncoder(Cache(folder, digest(onnx)), crop, "cpu")
        encoder.cache["encoder"] = np.frombuffer(onnx, np.uint8)
        made = _portable(settings) | {
            "backbone": recipe.network,
            "size": crop.size,
            "dimensions": VIEW_WIDTH + MOST_APPEARANCE,
            "run": checkpoint.stem,
            "samples_trained": trainer.samples,
            "minutes_trained": round(trainer.seconds / 60, 1),
            "held_out": sorted({shard.header.cad for split in splits if split.holds_out for shard in split.held_out}),
        }
        description = Description(
            crop, "head", True, [], made, heads, network.bin_widths, keypoints, classes, finds_box
        )
        banked = _by_class(splits[0], classes) if classes else {split.category: split.bank for split in splits}
        bank = Bank(banked, description, encoder, Workers(core_count()), BANK_VIEWS)
        count = min(max(trainer.samples // TRAINED_TO_ONE_TRIAL, TRIAL_LIMITS[0]), TRIAL_LIMITS[1])
        with bank.writing(model) as partial:
            with closing(Model(partial)) as saved:
                trials = {category: run_trials(saved, category, held_out[category], count) for category in heads}
            store_calibration(
                partial, fit_calibration([trial for name in heads for trial in trials[name]], PRESENCE_DOUBT)
            )
    scores = {name: Validation.of(trials[name]) for name in heads}
    for name in (name for name in heads if scores[name].is_near_chance):
        log.warning(
            "%s: its azimuths of %s are little better than guesses. Train for longer or on more CAD models, "
            "and see with `make check` that they all face one way",
            model,
            name or "these objects",
        )
    return TrainingReport(trainer.samples, trainer.seconds / 60, scores, {s.category: s.validated_on for s in splits})


def _train_exact(shards: list[Shard], model: Path, settings: TrainingSettings, device: str) -> TrainingReport:
    training = DecoderTraining.of(settings, len(by_object(shards)), device)
    recipe = Recipe(weights=settings.weights, size=settings.size)
    built = build_exact_model(shards, model, recipe, device, training=training)
    scores = {name: ExactValidation(100 * share) for name, share in built.within_tolerance.items()}
    tried = {name: f"{name}, in synthetic photos" for name in scores}
    return TrainingReport(built.recipe["samples_trained"], built.recipe["minutes_trained"], scores, tried)


def _mix(settings: TrainingSettings, device: Device) -> Mix:
    """Harsh samples are for a long run, or for a model that has had one."""
    is_seasoned = settings.reaches(LONG_RUN, device.is_gpu)
    if settings.start and not is_seasoned:
        with closing(Model(settings.start)) as start:
            is_seasoned = start.description.finds_box
    return Mix(
        harsh=is_seasoned,
        occluded=0 if Ingredient.OCCLUDERS in settings.without else Mix.occluded,
        backgrounds=Ingredient.BACKGROUNDS not in settings.without,
    )


def _by_class(split: Split, classes: Sequence[str]) -> dict[str, list[Shard]]:
    """A class of which the bank was to hold no model gets all of its own."""
    chosen, trained = (
        {name: [shard for shard in shards if folder_of(shard.header.cad) == name] for name in classes}
        for shards in (split.bank, split.training)
    )
    return {name: chosen[name] or trained[name] for name in classes}


def _keypoint_names(shards: Sequence[Shard]) -> list[str]:
    names = {name for shard in shards if (stored := shard.keypoints()) for name in stored.names}
    return [name for name in CAR_KEYPOINTS if name in names] + sorted(names - set(CAR_KEYPOINTS))


def _portable(settings: TrainingSettings) -> dict:
    """With only the last part of each path, as a model file gets passed on."""
    return {name: value.name if isinstance(value, Path) else value for name, value in asdict(settings).items()}


def _run_key(shards: Sequence[Shard], settings: TrainingSettings, photos: Sequence[Path]) -> str:
    """Changes with whatever would make a checkpoint another run's. The budget and the bank do not."""
    files = [digest(path.read_bytes()) for path in (settings.start, settings.weights, settings.photos) if path]
    sources = [path.name for path in photos], [asdict(shard.header) for shard in shards]
    learning = _portable(replace(settings, minutes=1, samples=None, bank=()))
    return digest(json.dumps([FORMAT.version, learning, files, sources]))
