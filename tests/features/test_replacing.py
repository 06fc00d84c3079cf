"""Nothing is lost: not training, and not a file that is someone else's."""

import resource
import shutil
import signal
from dataclasses import replace

import pytest

from features.build import build_model
from features.recipe import Recipe
from features.replacing import keep_if_trained
from features.training.run import train_model
from features.training.settings import TrainingSettings
from predict import SvpError
from predict.model import SHIPPED_MODEL, Model

BRIEF = TrainingSettings("resnet18.a1_in1k", size=64, samples=24, bank=("low/*",))


def test_a_build_keeps_a_trained_model_and_replaces_a_frozen_one(renders, tmp_path, caplog):
    model = shutil.copy(SHIPPED_MODEL, tmp_path / "model.h5")
    (tmp_path / "model-trained.h5").write_text("mine")
    for _ in range(2):
        build_model(renders, model)
    assert Model(model).description.estimator == "bank"
    assert (tmp_path / "model-trained.h5").read_text() == "mine"
    assert (tmp_path / "model-trained-2.h5").read_bytes() == SHIPPED_MODEL.read_bytes()
    assert len(list(tmp_path.glob("*.h5"))) == 3
    assert "kept as" in caplog.text


def test_other_settings_keep_the_model_its_checkpoint_and_a_user_s_sheet(random_shards, tmp_path):
    renders, model = random_shards[0].path.parent, tmp_path / "model.h5"
    (sheet := tmp_path / "model.samples.jpg").write_text("mine")
    train_model(renders, model, BRIEF, "cpu")
    teacher, recipe = model.read_bytes(), Model(model).description.recipe
    keep_if_trained(model, recipe | {"samples_trained": 48})
    assert list(tmp_path.glob("*.h5")) == [model], "the same run, carried on, loses nothing"

    train_model(renders, model, replace(BRIEF, start=model), "cpu")
    assert (tmp_path / "model-trained.h5").read_bytes() == teacher != model.read_bytes()
    assert len(list(tmp_path.glob("*.cache/*.checkpoint"))) == 2
    assert sheet.read_text() == "mine"
    assert {path.name for path in tmp_path.glob("*.jpg")} == {sheet.name, "model.samples-2.jpg"}

    keep_if_trained(model, Model(model).description.recipe | {"samples_trained": 12})
    assert (tmp_path / "model-trained-2.h5").read_bytes() == model.read_bytes(), "a shorter rerun is no successor"


@pytest.mark.parametrize("make", [build_model, train_model])
def test_another_file_is_never_replaced_even_beside_a_cache(make, renders, tmp_path):
    (notes := tmp_path / "notes.h5").write_text("mine")
    (tmp_path / "notes.h5.cache").mkdir()
    with pytest.raises(SvpError, match=r"notes\.h5.*will not be replaced"):
        make(renders, notes)
    assert notes.read_text() == "mine"


def test_tidying_a_cache_leaves_other_arrays(renders, tmp_path):
    (tmp_path / "model.h5.cache").mkdir()
    (array := tmp_path / "model.h5.cache/my-rows.npy").write_text("mine")
    build_model(renders, tmp_path / "model.h5", Recipe("shipped"))
    assert array.read_text() == "mine"


@pytest.mark.parametrize(
    ("module", "options", "file"),
    [
        ("features", (), "encoder.npy"),
        ("features.training", ("--backbone", BRIEF.backbone, "--size", 64, "--samples", 24), ".checkpoint"),
    ],
)
def test_a_full_disk_is_named_and_leaves_no_part_of_a_file(module, options, file, random_shards, command, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000))

    result = command(module, random_shards[0].path.parent, tmp_path / "model.h5", *options, preexec_fn=limit_files)
    assert result.returncode == 1
    assert f"{file}: File too large" in result.stderr
    assert [path.name for path in tmp_path.glob("*.cache/*") if path.name != ".lock"] == []
