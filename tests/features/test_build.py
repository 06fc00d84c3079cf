import shutil

import numpy as np
import pytest

from features.build import build_model
from features.encoding import PieceEncoder
from features.recipe import Recipe
from features.reduction import fit_reduction
from predict import SvpError
from predict.estimate.search import to_bank_space
from predict.model import Model

REDUCED = Recipe("hog", dimensions=16)


@pytest.fixture
def target(hog_model, tmp_path):
    """A model path whose cache already holds the exported encoder, which is slow to make."""
    (cache := tmp_path / "model.h5.cache").mkdir()
    shutil.copy(next(hog_model.with_name(cache.name).glob("*-encoder.npy")), cache)
    return tmp_path / "model.h5"


def test_the_default_bank_is_reduced_unit_rows_with_labels(default_model, shards):
    model = Model(default_model)
    assert model.bank.shape == (72, 64)
    np.testing.assert_allclose(np.linalg.norm(model.bank, axis=1), 1, atol=1e-5)
    assert model.labels[36 + 20].tolist() == (40, 20, 1, 20)
    assert [cad.name for cad in model.description.cads] == [shard.header.cad for shard in shards]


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


def test_another_file_is_never_replaced(renders, tmp_path):
    (notes := tmp_path / "notes.h5").write_text("mine")
    with pytest.raises(SvpError, match=r"notes\.h5"):
        build_model(renders, notes, Recipe("hog"))
    assert notes.read_text() == "mine"
