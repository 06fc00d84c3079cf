import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image
from torch.utils.data import default_collate

from features.detector.augment import Batch, augmented
from features.detector.ground import _texture
from features.detector.layout import Layout
from features.detector.loss import detection_loss
from features.detector.network import BACKBONE, STRIDES, Cells, Network, decoded
from features.detector.photos import Photos
from features.detector.run import train_detector
from features.detector.scenes import Scenes
from features.detector.sprites import Renders
from features.detector.stage import Stage
from features.recipe import Recipe
from features.training.settings import TrainingSettings
from predict import SvpError
from predict.detect import load_detector
from predict.model import Model
from viewpoint.formats.photo import read_photo
from viewpoint.geometry.boxes import overlaps
from viewpoint.geometry.framing import project


@pytest.fixture(scope="module")
def sprites(random_shards):
    return Renders([random_shards[:2], random_shards[2:]])


@pytest.fixture(scope="module")
def trained(random_shards, hog_model, command, tmp_path_factory):
    shutil.copyfile(hog_model, path := tmp_path_factory.mktemp("detector") / "model.h5")
    result = command("features.training", random_shards[0].path.parent, path, "--detector", "--samples", 16)
    assert "held-out models: it finds" in result.stdout, result.stderr
    return path


def test_ground_that_shows_in_one_pixel_is_laid():
    picture, stage = np.zeros((1, 1, 3), np.uint8), SimpleNamespace(on_ground=np.array, ground_to_picture=np.eye(3))
    _texture(
        picture, stage, [(-9, -9), (-9, 30), (30, -9)], np.full((4, 4, 3), 99, np.uint8), 1, np.random.default_rng(0)
    )
    assert picture.tolist() == [[[99] * 3]]


def test_objects_stand_within_their_3d_boxes_and_clear_of_each_other(sprites):
    count = 0
    for rng in map(np.random.default_rng, range(60)):
        stage = Stage.sample((448, 320), sprites.steepest, rng)
        placed = Layout(stage, sprites, rng).objects()
        for one in placed:
            corners = project(stage.projection, one.solid)[0]
            assert overlaps(one.box, [*corners.min(axis=0), *corners.max(axis=0)]) > 0.35
            assert sum(np.linalg.norm(one.solid[0] - other.solid[0]) < 0.01 for other in placed) == 1
        count += len(placed)
    assert count > 100


def test_a_scene_s_boxes_are_round_what_was_pasted(random_shards, tmp_path, monkeypatch):
    """On black, with no clutter, every lit pixel is in a box, and a clear object's box is lit."""
    Image.new("RGB", (64, 64)).save(tmp_path / "black.png")
    for name in ("scenes.lay_ground", "photos.synthetic_backdrop", "scenes.photograph"):
        monkeypatch.setattr(f"features.detector.{name}", lambda *_: np.zeros((320, 448, 3), np.uint8))
    monkeypatch.setattr("features.detector.scenes.LEAST_SHOWN", 0)
    compose = Scenes._composed
    monkeypatch.setattr(
        Scenes,
        "_composed",
        lambda self, picture, placed, _, rng: compose(
            self, picture, [one for one in placed if one.category >= 0], None, rng
        ),
    )
    scenes, lit = Scenes(Renders([random_shards]), Photos([tmp_path / "black.png"]), [0]), 0
    for scene in (scene for scene in map(scenes.__getitem__, range(40)) if scene.picture.any()):
        rest = scene.picture.copy()
        for x1, y1, x2, y2 in (scene.boxes + (-2, -2, 4, 4)).clip(0).astype(int):
            rest[y1:y2, x1:x2] = 0
        assert np.count_nonzero(rest > 16) <= 0.002 * np.count_nonzero(scene.picture)
        lit += 1
    assert lit >= 5


def test_scenes_repeat_and_renders_keep_within_their_memory(random_shards, sprites):
    one, other = (Scenes(sprites, Photos([]), [3])[7] for _ in range(2))
    assert all(map(np.array_equal, one, other))
    [kept] = Renders([random_shards], 1e6).by_class
    assert 0.7e6 < sum(level.nbytes for render in kept for level in render.sprite.levels) < 1.3e6


def test_a_picture_with_transparency_is_a_cut_out(tmp_path):
    picture = Image.new("RGBA", (90, 60))
    picture.paste("red", (10, 10, 50, 30))
    picture.save(tmp_path / "thing.png")
    picture.convert("RGB").convert("RGBA").save(tmp_path / "opaque.png")
    [sprite] = Photos(sorted(tmp_path.iterdir())).cut_outs
    assert sprite.size.tolist() == [40, 20]


def test_boxes_follow_their_pixels_through_every_draw():
    torch.manual_seed(0)
    picture = np.zeros((320, 448, 3), np.uint8)
    picture[120:170, 150:210] = 255
    scene = picture, np.array([[150, 120, 210, 170]], np.float32), np.zeros(1, int), np.ones(1, np.float32)
    batch = augmented(*default_collate([scene] * 12), mirror=True)
    for drawn, [box] in zip(batch.pictures.mean(1), batch.boxes, strict=True):
        rows, columns = torch.where(drawn > drawn.max() / 2)
        assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == pytest.approx(box.tolist(), abs=1.5)
    assert batch.taught.all()


def test_the_loss_teaches_small_large_and_overlapping_boxes():
    truth = torch.tensor([[[10.0, 10, 19, 50], [21, 10, 30, 50], [40, 20, 120, 90], [60, 30, 125, 80], [0, 0, 0, 0]]])
    present = torch.tensor([[True] * 4 + [False]])
    batch = Batch(torch.empty(0), truth, torch.tensor([[0, 1, 0, 1, 0]]), present, present)
    grids = [torch.zeros(1, 7, 96 // stride, 128 // stride, requires_grad=True) for stride in STRIDES]
    optimiser = torch.optim.Adam(grids, 0.05)
    for _ in range(200):
        optimiser.zero_grad()
        detection_loss(cells := Cells.joined(map(decoded, grids, STRIDES)), batch).backward()
        optimiser.step()
    sure = cells.object_logits[0] > 0.5
    shares = overlaps(cells.boxes[0, sure].tolist(), truth[0, :4].tolist())
    assert min(shares.max(axis=0).min(), shares.max(axis=1).min()) > 0.8
    assert cells.class_logits[0, sure].argmax(1).tolist() == (shares.argmax(axis=1) % 2).tolist()


def test_the_model_gains_a_detector_of_its_folders_and_keeps_the_rest(trained, hog_model):
    model = Model(trained)
    assert (model.detector_classes, model.description) == (["low", "tall"], Model(hog_model).description)
    assert np.array_equal(model.bank, Model(hog_model).bank)
    assert trained.stat().st_size - hog_model.stat().st_size < 10e6
    assert trained.with_suffix(".scenes.jpg").is_file()


def test_the_saved_graph_is_the_trained_network_at_any_size(trained, street):
    [checkpoint], network = trained.parent.glob("*.cache/*.detector"), Network(Recipe(BACKBONE), 2).eval()
    state = torch.load(checkpoint)["network"]
    network.load_state_dict({name[8:]: values for name, values in state.items() if name.startswith("average.")})
    picture = np.array(street[0].resize((416, 96)))
    boxes, scores, _ = onnxruntime.InferenceSession(Model(trained).detector()).run(None, {"picture": picture})
    with torch.no_grad():
        cells = network(torch.from_numpy(picture).permute(2, 0, 1)[None].float())
    np.testing.assert_allclose(boxes, cells.boxes[0], atol=1)
    np.testing.assert_allclose(scores, cells.object_logits[0].sigmoid(), rtol=0.03)


def test_a_model_s_own_detector_looks_for_its_objects(trained, photo):
    found = load_detector(Model(trained), least_score=1e-4)(read_photo(photo), 1)
    assert found and {one.category for one in found} <= {"low", "tall"}


def test_what_cannot_be_trained_is_refused_at_once(random_shards, hog_model, tmp_path):
    renders, quick = random_shards[0].path.parent, TrainingSettings(samples=8)
    shutil.copyfile(hog_model, model := tmp_path / "model.h5")
    for path, settings, fault in (
        (tmp_path / "absent.h5", quick, "absent.h5: no such file"),
        (model, replace(quick, slim=True), "--slim is for training an encoder"),
        (model, replace(quick, backbone="alexnet"), "convolutional timm model"),
        (model, replace(quick, weights=hog_model), "weights cannot be loaded"),
    ):
        with pytest.raises(SvpError, match=fault):
            train_detector(renders, path, settings, "cpu")
