import json
import shutil
from contextlib import closing
from dataclasses import replace
from itertools import islice, repeat

import numpy as np
import pytest
import torch

from features.synthesis.catalogue import Catalogue
from features.synthesis.samples import Mix, Sample, Synthesiser
from features.training.loop import Trainer
from features.training.replay import replayed
from features.training.run import train_model
from features.training.settings import TrainingSettings
from features.training.slimming import slimmed
from features.training.split import split_shards
from features.training.start import starting_network
from predict import Predictor, SvpError
from predict.model import SHIPPED_MODEL, Model
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import Crop
from viewpoint.geometry.vehicles import CAR_KEYPOINTS

QUICK = TrainingSettings("resnet18.a1_in1k", size=64, samples=96, categories=("low", "tall"))


def same_as_file(path, categories, picture):
    """The cosine between the embeddings of a model file and of the network that training would carry on from it."""
    network, _ = starting_network(TrainingSettings(start=path), categories, list(CAR_KEYPOINTS))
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
        patch.setattr("features.training.loop.CHECKPOINT_SECONDS", 0)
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


def test_each_category_answers_from_its_own_top_and_rows(trained, photo, command):
    low, tall = (Predictor.load(trained[0], category=name).predict(photo, top=99) for name in ("LOW", "tall"))
    assert {match.cad.split("/")[0] for match in tall.neighbours} == {"tall"}
    assert not np.allclose(low.distribution, tall.distribution)
    picture = trained[0].with_name("car.png")
    assert "choose low or tall with --category" in command("predict", picture, "--model", trained[0]).stderr
    result = command("predict", picture, "--model", trained[0], "--category", "low", "--format", "jsonl")
    assert json.loads(result.stdout)["azimuth"] == pytest.approx(low.azimuth, abs=0.01)


def test_a_model_file_gives_back_its_weights(trained, photo):
    assert same_as_file(trained[0], ["low", "tall"], photo) > 0.999
    assert same_as_file(SHIPPED_MODEL, [""], photo) > 0.995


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


def test_a_slimmed_network_starts_close_to_its_teacher(random_shards):
    teacher, _ = starting_network(TrainingSettings(), [""], [])
    synthesiser = Synthesiser(Catalogue(random_shards), Crop(112, grey=False), [], Mix())
    samples = [synthesiser.sample(np.random.default_rng(seed)) for seed in range(28)]
    student, crops = slimmed(teacher, samples[4:]), torch.from_numpy(np.stack([own.crop for own in samples[:4]]))
    assert sum(map(torch.numel, student.parameters())) < 0.8 * sum(map(torch.numel, teacher.parameters()))
    assert torch.cosine_similarity(student.grid(crops), teacher.grid(crops)).mean() > 0.6


def test_replayed_samples_keep_their_labels_as_they_move():
    crops = torch.zeros(8, 64, 64, 3, dtype=torch.uint8)
    crops[torch.arange(8), 20, 10 + 4 * torch.arange(8)] = 250
    places = torch.stack([(10.5 + 4 * torch.arange(8)) / 64, torch.full((8,), 20.5 / 64), torch.ones(8)], 1)[:, None]
    batch = Sample(crops, torch.ones(8), torch.ones(8), torch.zeros(8, 3), torch.zeros(8, 32, 32), places, ())
    with closing(replayed(repeat((batch, torch.arange(8))), torch.device("cpu"))) as batches:
        for own, _ in islice(batches, 5):
            rows, columns = np.divmod(own.crop[..., 0].flatten(1).argmax(1).numpy(), 64)
            np.testing.assert_allclose(own.keypoints[:, 0, :2] * 64, np.c_[columns, rows] + 0.5, atol=1e-4)
