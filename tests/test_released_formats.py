"""Files that a release wrote must open, whole, in every later one. tests/released has a folder a format version."""

from pathlib import Path

import pytest

from predict import Predictor
from render.shard import Shard
from viewpoint.geometry.angles import angle_error

VERSIONS = sorted((Path(__file__).parent / "released").iterdir())


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_stored_renders_and_models_still_work(folder):
    renders = [older / "renders.h5" for older in VERSIONS[: VERSIONS.index(folder) + 1]]
    shard = Shard.open(next(filter(Path.exists, reversed(renders))))  # their format changes less often
    predictor = Predictor.load(folder / "model.h5")
    views = [predictor.predict(*view) for view in shard.pictures([0, 1])]
    assert shard.read("viewpoints").tolist() == [[0, 10], [180, 10]]
    assert angle_error([(view.azimuth, view.elevation) for view in views], shard.read("viewpoints")).max() < 1e-6
    assert shard.read("projections").shape == (2, 3, 4)
    assert len(predictor.model.mesh(0).faces) == len(shard.mesh().faces) == 960
