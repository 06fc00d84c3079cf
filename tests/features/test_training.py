import json
import shutil
from contextlib import closing
from dataclasses import replace
from itertools import islice, repeat

import numpy as np
import pytest
import torch
from onnx import helper, numpy_helper
from torch.utils.data import default_collate

from features.device import Device
from features.export import stored_weights
from features.synthesis.catalogue import Catalogue
from features.synthesis.samples import Mix, Sample, Synthesiser
from features.training.data import Stream
from features.training.distillation import pruned
from features.training.head import Targets
from features.training.loop import Trainer
from features.training.replay import replayed
from features.training.run import train_model
from features.training.settings import TrainingSettings
from features.training.split import learnt_classes, split_shards
from features.training.start import starting_network
from features.training.validation import Validation, finds_boxes, validate
from predict import Predictor, SvpError
from predict.model import BIN_WIDTHS, SHIPPED_MODEL, Model
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import Crop
from viewpoint.geometry.vehicles import CAR_KEYPOINTS

QUICK = TrainingSettings("resnet18.a1_in1k", size=64, samples=96, categories=("low", "tall"))


def same_as_file(path, categories, picture):
    """The cosine between the embeddings of a model file and of the network that training would carry on from it."""
    network, _ = starting_network(TrainingSettings(start=path), categories, Targets(list(CAR_KEYPOINTS)))
    model, box = Model(path), Box(0, 0, *picture.size)
    pixels = model.description.crop(picture, box)
    [outputs], crop = (
        model.encoder()([pixels], [box.width / box.height], len(categories) - 1),
        torch.tensor(pixels)[None],
    )
    embedding = network(crop, torch.tensor([box.width / box.height]))["embedding"][0, -1]
    return torch.cosine_similarity(embedding, torch.from_numpy(outputs["embedding"]), 0).item()


@pytest.fixture(scope="module")
def trained(random_shards, photo, tmp_path_factory):
    """Two categories, with real photos mixed in, stopped after two steps and resumed."""
    folder, steps, step = tmp_path_factory.mktemp("trained"), [], Trainer.step
    photo.save(folder / "car.png")
    (folder / "labels.csv").write_text("image;azimuth;category\ncar.png;40;Low\n")
    arguments = random_shards[0].path.parent, folder / "model.h5", replace(QUICK, photos=folder / "labels.csv"), "cpu"

    def stopping(self, *batch):
        steps.append(self.samples)
        if len(steps) == 3:
            raise KeyboardInterrupt
        step(self, *batch)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("features.training.optimisation.CHECKPOINT_SECONDS", 0)
        patch.setattr(Trainer, "step", stopping)
        with pytest.raises(KeyboardInterrupt):
            train_model(*arguments)
        return folder / "model.h5", train_model(*arguments), steps


def test_training_resumes_where_it_stopped(trained):
    path, report, steps = trained
    assert steps == [0, 24, 48, 48, 72]
    assert (report.samples, list(report.validation)) == (96, ["low", "tall"])
    assert path.with_suffix(".samples.jpg").is_file()


def test_held_out_models_are_in_neither_the_bank_nor_the_training(trained):
    description = Model(trained[0]).description
    assert len(description.cads) == len(description.recipe["held_out"]) == 2
    assert not {cad.name for cad in description.cads} & set(description.recipe["held_out"])
    assert description.recipe["photos"] == "labels.csv"


def test_a_lone_model_is_not_called_held_out_and_guessing_is_told_from_learning(random_shards):
    assert [
        split_shards(shards, TrainingSettings())[0].validated_on for shards in (random_shards, random_shards[:1])
    ] == [
        "held-out models",
        "trained-on models",
    ]
    assert Validation(80, 21, 9).is_near_chance and not Validation(16, 63, 3).is_near_chance


def test_a_short_run_does_not_claim_to_find_boxes(trained, photo):
    assert not Model(trained[0]).description.finds_box
    assert Predictor.load(trained[0], category="low").predict(photo).box == (0, 0, *photo.size)


def test_a_trained_bank_holds_each_view_s_keypoints(trained, random_shards):
    model = Model(trained[0])
    *_, cad, view = model.labels[30].tolist()
    [shard] = [shard for shard in random_shards if shard.header.cad == model.description.cads[cad].name]
    window, truth = model.description.crop.window(Box(*shard.boxes[view])), shard.keypoints()
    stored = model.keypoints[30, [model.description.keypoints.index(name) for name in truth.names]]
    np.testing.assert_allclose(stored * (window.width, window.height) + window[:2], truth.pixels[view], atol=0.5)


def test_each_category_answers_from_its_head_and_rows(trained, photo, command):
    low, tall = (Predictor.load(trained[0], category=name).predict(photo, top=99) for name in ("LOW", "tall"))
    assert {match.cad.split("/")[0] for match in tall.neighbours} == {"tall"}
    assert not np.allclose(low.distribution, tall.distribution)
    picture = trained[0].with_name("car.png")
    assert "choose low or tall with --category" in command("predict", picture, "--model", trained[0]).stderr
    result = command("predict", picture, "--model", trained[0], "--category", "low", "--format", "jsonl")
    assert json.loads(result.stdout)["azimuth"] == pytest.approx(low.azimuth, abs=0.01)


def test_an_untrained_network_learns_the_azimuths_that_it_is_shown(random_shards, tmp_path):
    network, device = starting_network(QUICK, [""], Targets())[0], Device.choose("cpu")
    plain = Mix(empty=0, close_ups=0, overturned=0, occluded=0)
    samples = Stream([Synthesiser(Catalogue(random_shards), Crop(64, grey=False), [], plain)], [1]).first(12)
    assert validate(network, device, samples, 0).azimuth > 45
    trainer = Trainer(network, device, replace(QUICK, samples=600), tmp_path / "checkpoint")
    while trainer.progress < 1:
        trainer.step(*default_collate([(sample, 0) for sample in samples]))
    assert validate(network, device, samples, 0).azimuth < 3


def test_one_head_learns_the_folders_as_classes_and_the_sizes_and_boxes(random_shards, tmp_path):
    catalogue = Catalogue([one for one in random_shards if ("low" in one.header.cad) == ("sal" in one.header.cad)])
    network, _ = starting_network(QUICK, [""], Targets(classes=catalogue.folders, size=True))
    loose = Mix(empty=0, close_ups=0, overturned=0, occluded=0, loose=0.5)
    samples = Stream([Synthesiser(catalogue, Crop(64, grey=False), [], loose)], [0]).first(8)
    batch, heads = default_collate([(sample, 0) for sample in samples])
    trainer = Trainer(network, Device.choose("cpu"), replace(QUICK, samples=640), tmp_path / "checkpoint")
    assert not finds_boxes(network, trainer.device, samples, 0)
    while trainer.progress < 1:
        trainer.step(batch, heads)
    assert finds_boxes(network, trainer.device, samples, 0)
    told = {name: values[:, 0].detach() for name, values in network(batch.crop, batch.aspect.float()).items()}
    assert told["classes"].argmax(1).tolist() == batch.folder.tolist() and len(set(batch.folder.tolist())) == 2
    assert (told["size"].exp() / batch.size - 1).abs().mean() < 0.05
    assert (told["box"] - batch.box).abs().mean() < 0.03 < (torch.tensor([0, 0, 1, 1]) - batch.box).abs().mean() / 2


@pytest.mark.parametrize(
    ("names", "classes"),
    [("b/1 b/2 a/1 a/x/2", ["a", "b"]), ("a/1 a/2", []), ("a/1 a/2 b/1", []), ("a/1 a/2 b/1 b/2 3 4", [])],
)
def test_folders_of_several_models_are_classes(shards, names, classes):
    renamed = [replace(shards[0], header=replace(shards[0].header, cad=cad)) for cad in names.split()]
    assert learnt_classes(renamed) == classes


def test_fine_tuning_the_shipped_model_on_photos_outlasts_its_export(random_shards, shards, command, tmp_path):
    """The photos are labelled as from 20° higher than they look, as by a wide lens."""
    lines, model = ["image,azimuth,elevation"], tmp_path / "model.h5"
    for row, (picture, box) in enumerate(shards[0].pictures(range(18))):
        picture.crop(box).save(tmp_path / f"{row}.png")
        lines += [f"{row}.png,{20 * row},24"]
    (labels := tmp_path / "labels.csv").write_text("\n".join(lines))
    options = "--from", "shipped", "--photos", labels, "--samples", 240
    assert command("features.training", random_shards[0].path.parent, model, *options).returncode == 0
    unseen = [picture.crop(box) for picture, box in shards[1].pictures(range(18))]
    before, after = (
        np.median([abs(view.elevation - 24) for view in Predictor.load(path).predict_batch(unseen)])
        for path in ("shipped", model)
    )
    assert after < before / 2
    assert Model(model).description.bin_widths == Model(SHIPPED_MODEL).description.bin_widths != BIN_WIDTHS
    [checkpoint], name = tmp_path.glob("*.cache/*.checkpoint"), "backbone.network.0.net.blocks.11.mlp.fc1.weight"
    start, exported = (stored_weights(Model(path).onnx)[name] for path in (SHIPPED_MODEL, model))
    learnt = torch.load(checkpoint)["network"][name] - start
    assert ((exported - start) * learnt).sum() / learnt.square().sum() == pytest.approx(1, abs=0.2)


def test_a_model_file_gives_back_its_weights(trained, default_model, photo):
    assert same_as_file(default_model, [""], photo) > 0.995
    assert same_as_file(trained[0], ["low", "tall"], photo) > 0.999
    assert same_as_file(SHIPPED_MODEL, [""], photo) > 0.995


def test_the_weights_of_format_version_1_are_read():
    arrays = {
        "fc.weight_quantized": np.array([[1, 2], [3, 4]], np.int8),
        "fc.weight_scale": np.array([0.5, 2], np.float32),
        "fc.weight_zero_point": np.zeros((), np.int8),
        "val_116_half": np.array([[1, 2, 3]], np.float16),
    }
    graph = helper.make_graph([], "", [], [], [numpy_helper.from_array(array, name) for name, array in arrays.items()])
    listed = {"fc.weight": ["fc.weight", True], "tops.0.places.weight": ["val_116", True]}
    helper.set_model_props(model := helper.make_model(graph), {"svp-weights": json.dumps(listed)})
    weights = {name: values.tolist() for name, values in stored_weights(model.SerializeToString()).items()}
    assert weights == {"fc.weight": [[0.5, 1.5], [4, 8]], "heads.0.patches.weight": [[1], [2], [3]]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hold_out": ("tractor",)}, "matches 'tractor'"),
        ({"hold_out": ("*",)}, "none to train on"),
        ({"categories": ("x",)}, "category x"),
    ],
)
def test_a_split_that_cannot_work_is_refused(random_shards, settings, message):
    with pytest.raises(SvpError, match=message):
        split_shards(random_shards, TrainingSettings(**settings))


def test_a_bad_background_is_named_before_training_starts(random_shards, tmp_path):
    shutil.copy(random_shards[0].path, tmp_path / "wall.jpg")
    with pytest.raises(SvpError, match=r"wall\.jpg: not a picture"):
        train_model(random_shards[0].path.parent, tmp_path / "model.h5", replace(QUICK, backgrounds=tmp_path))


def test_a_pruned_network_starts_close_to_its_teacher(random_shards):
    teacher, _ = starting_network(TrainingSettings(), [""], Targets())
    synthesiser = Synthesiser(Catalogue(random_shards), Crop(112, grey=False), [], Mix())
    samples = [synthesiser.sample(np.random.default_rng(seed)) for seed in range(28)]
    student, crops = pruned(teacher, samples[4:]), torch.from_numpy(np.stack([sample.crop for sample in samples[:4]]))
    assert sum(map(torch.numel, student.parameters())) < 0.8 * sum(map(torch.numel, teacher.parameters()))
    assert torch.cosine_similarity(student.grid(crops), teacher.grid(crops)).mean() > 0.6


def test_replayed_samples_keep_their_labels_as_they_move():
    crops = torch.zeros(8, 64, 64, 3, dtype=torch.uint8)
    crops[torch.arange(8), 20, 10 + 4 * torch.arange(8)] = 250
    points = torch.stack([(10.5 + 4 * torch.arange(8)) / 64, torch.full((8,), 20.5 / 64), torch.ones(8)], 1)[:, None]
    ones, threes, boxes = torch.ones(8), torch.zeros(8, 3), points[:, 0, :2].repeat(1, 2)
    batch = Sample(crops, ones, ones, threes, torch.zeros(8, 32, 32), points, boxes, threes, ones, ())
    with closing(replayed(repeat((batch, torch.arange(8))), torch.device("cpu"))) as batches:
        for drawn, _ in islice(batches, 5):
            rows, columns = np.divmod(drawn.crop[..., 0].flatten(1).argmax(1).numpy(), 64)
            np.testing.assert_allclose(drawn.keypoints[:, 0, :2] * 64, np.c_[columns, rows] + 0.5, atol=1e-4)
            np.testing.assert_allclose(drawn.box, drawn.keypoints[:, 0, :2].repeat(1, 2), atol=1e-6)


@pytest.mark.parametrize("kind", [ValueError, MemoryError, SystemExit])
def test_any_error_in_making_samples_ends_the_replay(kind):
    def fresh():
        yield from ()
        raise kind

    with pytest.raises(kind):
        next(replayed(fresh(), torch.device("cpu")))
