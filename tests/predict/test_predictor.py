import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import onnx
import pytest
from PIL import Image

from predict import Prediction, Predictor, SvpError
from predict.draw import draw_predictions
from predict.draw.marks import GREEN
from predict.encoder import Encoder
from predict.predictor import SHIPPED_MODEL
from predict.widening import in_float


def test_paths_pictures_and_arrays_agree_alone_and_in_a_batch(predictor, photo, tmp_path):
    photo.save(path := tmp_path / "car.png")
    forms = [path, str(path), photo, np.asarray(photo)]
    for view in [*map(predictor.predict, forms), *predictor.predict_batch(forms)]:
        assert (view.azimuth, view.elevation, view.match.cad, view.match.view) == (40, 4, "hatchback-0-001", 2)
        assert view.similarity == pytest.approx(predictor.predict(photo).similarity, abs=1e-5)


def test_one_unopened_picture_can_serve_many_boxes(predictor, photo, tmp_path):
    photo.save(tmp_path / "car.png")
    views = predictor.predict_batch([Image.open(tmp_path / "car.png")] * 30, [(0, 0, *photo.size)] * 30)
    assert [view.azimuth for view in views] == [40] * 30


def test_neighbours_come_nearest_first(predictor, photo):
    similarities = [match.similarity for match in predictor.predict(photo, top=500).neighbours]
    assert len(similarities) == 72
    assert similarities == sorted(similarities, reverse=True)


def test_a_frozen_model_flags_the_edge_of_its_elevations_and_has_no_keypoints(default_model, photo):
    predictor = Predictor.load(default_model, refine=False)
    view, nothing = predictor.predict(photo), predictor.predict(Image.linear_gradient("L"))
    assert (view.elevation_at_edge, view.tilt, view.status, nothing.status) == (True, None, "ok", "no-object")
    assert view.distribution.sum() == pytest.approx(1)
    with pytest.raises(SvpError, match="has no keypoints"):
        predictor.predict(photo, keypoints=True)


def test_a_stream_keeps_its_order_through_failures(predictor, photo, tmp_path):
    photo.save(path := tmp_path / "car.png")
    results = list(predictor.stream([(path, None), (path, (9, 9, 1, 1)), (tmp_path / "absent.png", None)] * 15))
    assert [type(result) for result in results] == [Prediction, SvpError, SvpError] * 15
    with pytest.raises(SvpError, match=r"car\.png: box"):
        predictor.predict(path, (9, 9, 1, 1))


def test_threads_can_share_a_predictor_and_its_memory_stays_flat(shards):
    predictor, views = Predictor.load(SHIPPED_MODEL), list(shards[0].pictures(range(24)))
    with ThreadPoolExecutor(6) as pool:
        shared = list(pool.map(lambda view: predictor.predict(*view), views))
    assert shared == [predictor.predict(*view) for view in views]
    tracemalloc.start()
    sizes = [tracemalloc.get_traced_memory()[0] for _ in predictor.stream(views * 14)]
    tracemalloc.stop()
    assert min(sizes[-112:-48]) - min(sizes[32:96]) < 200_000, "a kept answer alone would be 3,000 bytes"


def test_the_float_form_for_gpus_gives_what_int8_does(photo):
    model = Predictor.load(SHIPPED_MODEL).model
    crop = np.asarray(photo.resize((model.description.crop.size,) * 2))
    widened = in_float(model.encoder())
    assert not any("Quantize" in node.op_type for node in onnx.load_from_string(widened).graph.node)
    whole, floating = (Encoder(own)(crop, 2.0)["embedding"] for own in (model.encoder(), widened))
    assert whole @ floating > 0.995 * whole @ whole


def test_the_default_model_is_the_working_folder_s(hog_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Predictor.load().model.path == SHIPPED_MODEL
    (tmp_path / "data/models").mkdir(parents=True)
    shutil.copy(hog_model, "data/models/model.h5")
    assert len(Predictor.load().model.bank) == 72


def test_bad_model_files_are_named(hog_model, shards, photo, tmp_path):
    (tmp_path / "cut.h5").write_bytes(hog_model.read_bytes()[:100_000])
    with h5py.File(shutil.copy(hog_model, tmp_path / "broken.h5"), "r+") as file:
        file["encoder"][:50] = 255
    for path, cause in [
        (tmp_path / "cut.h5", "damaged"),
        (tmp_path / "broken.h5", "its encoder does not load"),
        (shards[0].path, "not an svp-model"),
    ]:
        with pytest.raises(SvpError, match=f"{path.name}: {cause}"):
            Predictor.load(path).predict(photo)


def test_the_drawn_edges_follow_the_matching_render(predictor, shards):
    [(picture, box)] = shards[1].pictures([7])
    drawing = np.asarray(draw_predictions(predictor.model, picture, [predictor.predict(picture, box)]), int)
    green = (np.abs(drawing - GREEN).sum(axis=2) < 150).reshape(176, 3, 256, 3).any(axis=(1, 3))
    with h5py.File(shards[1].path) as file:
        mask = file["masks"][7] > 127
    outline = np.argwhere(mask & ~np.roll(mask, -1, axis=0))
    assert np.mean([green[y - 2 : y + 3, x - 2 : x + 3].any() for y, x in outline]) > 0.9
    assert 0.03 < green[mask].mean() < 0.4
