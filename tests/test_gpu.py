"""CUDA against the CPU. They need no Blender, which a GPU server may lack. `make test-gpu` runs them alone."""

import os
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

from features.backbones import load_backbone
from features.build import build_model
from features.cuda import GpuEncoder
from features.device import Device
from features.recipe import Recipe
from features.training.run import train_model
from features.training.settings import TrainingSettings
from predict import Predictor
from predict.model import SHIPPED_MODEL, Model
from predict.runtime import CUDA
from render.shard import Shard
from viewpoint.geometry.angles import angle_error
from viewpoint.geometry.crop import Crop

NEEDS_RUNTIME = pytest.mark.skipif(
    CUDA not in onnxruntime.get_available_providers(), reason="`make install-cuda` has not been run"
)
SHIPPED = pytest.param(Recipe("shipped"), marks=NEEDS_RUNTIME)


@pytest.fixture(autouse=True)
def gpu():
    if not torch.cuda.is_available():
        (pytest.fail if os.environ.get("SVP_REQUIRE_GPU") else pytest.skip)("there is no CUDA GPU")


@pytest.fixture
def shard(tmp_path):
    (tmp_path / "renders").mkdir()
    return Shard.open(Path(shutil.copy(Path(__file__).parent / "released/1/renders.h5", tmp_path / "renders")))


@pytest.mark.parametrize("recipe", [Recipe("hog"), Recipe("dinov2", dimensions=0), Recipe("dinov2"), SHIPPED], ids=str)
def test_a_bank_is_the_cpu_s(recipe, shard, tmp_path):
    for device in ("cpu", "cuda"):
        build_model(shard.path.parent, tmp_path / f"{device}.h5", recipe, device)
    cpu, cuda = (Model(tmp_path / f"{device}.h5") for device in ("cpu", "cuda"))
    ours, theirs = (one.bank if one.reduction is None else one.bank @ one.reduction for one in (cpu, cuda))
    assert (ours * theirs).sum(axis=1).min() > 0.97


def test_a_batch_that_does_not_fit_is_split(shard):
    encode = GpuEncoder(load_backbone(Recipe("dinov2")), Crop(224), None, Device.choose("cuda"))
    expected, failures = encode(shard, [0, 1]), torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 5e8) / torch.cuda.mem_get_info()[1])
    try:
        rows = encode(shard, [0, 1] * 256)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    np.testing.assert_allclose(rows, np.tile(expected, (256, 1)), atol=2e-3)


def test_training_learns_the_views(shard, tmp_path):
    train_model(shard.path.parent, tmp_path / "model.h5", TrainingSettings(start=SHIPPED_MODEL, samples=20_000), "cuda")
    views = Predictor.load(tmp_path / "model.h5").predict_batch(*zip(*shard.pictures([0, 1]), strict=True))
    assert angle_error([view.azimuth for view in views], [0, 180]).max() < 5


@NEEDS_RUNTIME
def test_predictions_are_the_cpu_s(shard):
    [view] = shard.pictures([0])
    cpu, cuda = (Predictor.load(SHIPPED_MODEL, device=device).predict(*view) for device in ("cpu", "cuda"))
    assert np.abs(cpu.distribution - cuda.distribution).sum() < 0.2
