import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from PIL import Image

from features.build import BuildReport, build_model
from features.encoding import PieceEncoder
from features.recipe import Recipe
from features.reduction import fisher_weights, fit_reduction
from features.shipped import is_chosen
from predict import Predictor, Status, SvpError
from predict.estimate.search import to_bank_space
from predict.model import SHIPPED_MODEL, Model
from render.job import render_folder
from render.settings import RenderSettings
from render.shard import read_shards
from viewpoint.running.commands import NOT_INSTALLED

REDUCED = Recipe("hog", dimensions=16)


@pytest.fixture
def target(hog_model, tmp_path):
    """A model path whose cache already holds the exported encoder, which is slow to make."""
    (cache := tmp_path / "model.h5.cache").mkdir()
    shutil.copy(next(hog_model.with_name(cache.name).glob("*-encoder.npy")), cache)
    return tmp_path / "model.h5"


@pytest.fixture(scope="module")
def other_renders(scenes, tmp_path_factory):
    """Of something that is no vehicle."""
    folder = tmp_path_factory.mktemp("others")
    render_folder(scenes / "markers.blend", folder, RenderSettings(60, (10.0,), orient_with="none")).raise_failures()
    return folder


def test_vehicles_get_the_shipped_encoder_and_a_bank_of_their_renders(default_model, shards, photo):
    model = Model(default_model)
    assert (model.onnx, model.description.estimator) == (Model(SHIPPED_MODEL).onnx, "bank")
    assert model.bank.shape == (72, 32)
    np.testing.assert_allclose(np.linalg.norm(model.bank, axis=1), 1, atol=1e-5)
    assert model.labels[36 + 20].tolist() == (40, 20, 1, 20)
    assert [(cad.name, cad.spec) for cad in model.description.cads] == [(s.header.cad, s.spec) for s in shards]
    predictor = Predictor.load(default_model)
    view = predictor.predict(photo.rotate(10, expand=True), keypoints=True)
    assert (view.azimuth, view.tilt) == pytest.approx((40, 10), abs=5)
    assert (view.status, len(view.keypoints)) == (Status.OK, 12)
    assert predictor.predict(Image.linear_gradient("L")).status is Status.NO_OBJECT


def test_the_answer_comes_from_the_bank_s_labels(shards, photo, tmp_path):
    with h5py.File(shutil.copy(shards[0].path, tmp_path), "r+") as file:
        file["viewpoints"][:, 0] = (file["viewpoints"][:, 0] + 90) % 360
    build_model(tmp_path, model := tmp_path / "out/model.h5")
    assert Predictor.load(model).predict(photo).azimuth == pytest.approx(130, abs=3)


def test_only_other_objects_need_torch(renders, other_renders, tmp_path):
    absent = "import sys; sys.modules.update(dict.fromkeys(['torch', 'onnx', 'timm', 'scipy']))"
    command = [sys.executable, "-c", f"{absent}; import features.__main__ as command; command.main()"]
    cars, others = (
        subprocess.run([*command, folder, tmp_path / f"{name}.h5"], capture_output=True, text=True)
        for name, folder in (("cars", renders), ("others", other_renders))
    )
    assert (cars.returncode, others.returncode) == (0, NOT_INSTALLED)
    assert "Backbone: shipped, on CPU" in cars.stderr
    assert "pip install '.[features]'" in others.stderr


def test_auto_leaves_the_shipped_encoder_for_other_objects_and_for_torch_s_options(shards, other_renders):
    others = read_shards(other_renders)
    assert is_chosen(Recipe(), {"": shards * 2 + others})
    assert is_chosen(Recipe("Shipped"), {"": others})
    assert not is_chosen(Recipe(), {"cars": shards * 2, "others": others})
    assert not is_chosen(Recipe(size=112), {"": shards})
    with pytest.raises(SvpError, match="leave those options out"):
        is_chosen(Recipe("shipped", "fc6"), {"": shards})


def test_subfolders_become_categories(random_shards, photo, tmp_path):
    renders, path = random_shards[0].path.parent, tmp_path / "model.h5"
    build_model(renders, path)
    assert Model(path).description.categories == ["low", "tall"]
    for category, folders in ((None, {"low", "tall"}), ("tall", {"tall"})):
        neighbours = Predictor.load(path, category=category).predict(photo, top=99).neighbours
        assert {match.cad.split("/")[0] for match in neighbours} == folders
    assert build_model(renders, path, Recipe(categories=("Tall/",))) == BuildReport(rows=48, views_encoded=0)
    with pytest.raises(SvpError, match="--category wide"):
        build_model(renders, path, Recipe(categories=("wide",)))


def test_only_new_renders_are_encoded_and_removed_ones_leave(shards, target, tmp_path):
    (folder := tmp_path / "renders").mkdir()
    shutil.copy(shards[0].path, folder)
    assert build_model(folder, target, REDUCED).views_encoded == 36
    before = Model(target)
    shutil.copy(shards[1].path, folder)
    assert build_model(folder, target, REDUCED).views_encoded == 36
    np.testing.assert_array_equal(Model(target).bank[:36], before.bank)
    (folder / shards[0].path.name).unlink()
    assert build_model(folder, target, REDUCED).rows == 36
    assert [cad.name for cad in Model(target).description.cads] == [shards[1].header.cad]


def test_an_interrupted_build_resumes_to_the_same_bank(renders, hog_model, target, monkeypatch):
    encode, calls = PieceEncoder.encode, []

    def interrupted(self, piece, advance):
        if calls:
            raise KeyboardInterrupt
        calls.append(encode(self, piece, advance))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PieceEncoder, "encode", interrupted)
        patch.setattr("features.build.core_count", lambda: 1)
        build_model(renders, target, Recipe("hog"))
    assert not target.exists()
    assert build_model(renders, target, Recipe("hog")).views_encoded == 36
    np.testing.assert_allclose(Model(target).bank, Model(hog_model).bank, atol=1e-4)


def test_rows_keep_their_order_across_pieces(renders, hog_model, target, monkeypatch):
    monkeypatch.setattr("features.pieces.MOST_VIEWS", 7)
    build_model(renders, target, Recipe("hog"))
    np.testing.assert_allclose(Model(target).bank, Model(hog_model).bank, atol=1e-4)


def test_the_reduction_keeps_the_cosines_of_low_rank_rows():
    rng = np.random.default_rng(0)
    rows = to_bank_space(rng.normal(size=(100, 8)) @ rng.normal(size=(8, 500)), None)
    reduced = to_bank_space(rows, fit_reduction(rows, 8))
    np.testing.assert_allclose(reduced @ reduced.T, rows @ rows.T, atol=1e-4)


def test_dimensions_that_tell_the_viewpoint_weigh_most():
    rng = np.random.default_rng(0)
    viewpoints, noise = rng.uniform((0, 0), (360, 30), (2000, 2)), rng.normal(size=(2000, 3))
    signals = np.c_[np.cos(np.radians(viewpoints[:, 0])), viewpoints[:, 1] / 10, noise[:, 0]]
    azimuth, elevation, other = fisher_weights(signals + 0.05 * noise, viewpoints)
    assert min(azimuth, elevation) > 3 * other
    assert np.isfinite(fisher_weights(signals[:1], viewpoints[:1])).all()
