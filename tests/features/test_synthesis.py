from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from features.calibration import fit_logistic
from features.synthesis.backgrounds import with_road
from features.synthesis.catalogue import Catalogue
from features.synthesis.framing import rolled, sample_tilt
from features.synthesis.lamps import with_lamps, without_tail_lamps
from features.synthesis.samples import MASK_SIZE, Mix, Synthesiser
from features.synthesis.scene import Compositor
from features.synthesis.street import populate
from features.training.loss import soft_targets
from predict.estimate.head import HeadEstimator
from predict.model import BIN_WIDTHS
from render.settings import RenderSettings
from render.shard import panorama_paths
from render.shots import plan_shots
from viewpoint.formats.records import Annotation, Source
from viewpoint.geometry.angles import angle_error, viewpoint_to_rotation
from viewpoint.geometry.crop import Crop
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.objects import ObjectSpec
from viewpoint.geometry.pose import Viewpoint
from viewpoint.geometry.vehicles import CAR_KEYPOINTS, VEHICLE


@pytest.fixture(scope="module")
def catalogue(random_shards):
    return Catalogue(random_shards, CAR_KEYPOINTS)


@pytest.fixture(scope="module")
def synthesiser(catalogue):
    return Synthesiser(catalogue, Crop(64, grey=False), panorama_paths(catalogue.shards[0].path.parent), Mix())


@given(st.integers(0, 2**32))
def test_a_sample_depends_on_its_seed_alone_and_its_labels_agree(synthesiser, seed):
    sample, again = (synthesiser.sample(np.random.default_rng(seed)) for _ in range(2))
    np.testing.assert_array_equal(sample.crop, again.crop)
    assert (sample.crop.shape, sample.crop.dtype) == ((64, 64, 3), np.uint8)
    assert sample.present == np.isfinite(sample.angles).all()
    assert sample.present or not sample.mask.any()
    for x, y in (sample.keypoints[sample.keypoints[:, 2] == 1, :2] * MASK_SIZE).astype(int):
        assert sample.mask[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3].max() > 0


def test_mirroring_swaps_left_and_right(catalogue):
    index = angle_error(catalogue.viewpoints[:, 0], 90).argmin()
    view, mirrored = catalogue.view(index), catalogue.view(index, mirrored=True)
    left, right = map(CAR_KEYPOINTS.index, ("left_front_wheel", "right_front_wheel"))
    assert mirrored.azimuth == pytest.approx(360 - view.azimuth)
    assert view.keypoints[[left, right], 2].tolist() == mirrored.keypoints[[right, left], 2].tolist() == [1, 0]
    assert mirrored.keypoints[right, 0] == pytest.approx(view.pixels.shape[1] - view.keypoints[left, 0])


@pytest.mark.parametrize("spec", [VEHICLE, ObjectSpec()], ids=["vehicle", "anything"])
def test_synthesis_assumes_only_what_the_spec_allows(spec, shards, photo, tmp_path, monkeypatch):
    roads, is_vehicle = [], spec == VEHICLE
    monkeypatch.setattr("features.synthesis.scene.with_road", lambda *scene: roads.append(scene) or with_road(*scene))
    header = replace(shards[0].header, findings={"spec": vars(spec)})
    catalogue, rng = Catalogue([replace(shards[0], header=header)]), np.random.default_rng(0)
    assert catalogue.view(2, mirrored=True).azimuth == (320 if is_vehicle else 40)
    synthesiser = Synthesiser(catalogue, Crop(64), [], Mix(empty=0, close_ups=0, overturned=1))
    assert {synthesiser.sample(rng).present for _ in range(8)} == {not is_vehicle}
    assert bool(roads) == is_vehicle
    photo.save(path := tmp_path / "car.png")
    label = Annotation(Source.at(path), Detection(), Viewpoint(40, 4, 10))
    angles = {tuple(synthesiser.from_photo(label, rng).angles) for _ in range(8)}
    assert angles == ({(40, 4, 10), (320, 4, -10)} if is_vehicle else {(40, 4, 10)})


@given(st.integers(0, 23), st.booleans())
def test_a_view_knows_its_stretched_size(catalogue, row, mirrored):
    shard, view = catalogue.shards[0], catalogue.view(row, mirrored)
    [shot] = plan_shots(RenderSettings.random(24), shard.header.cad, range(row, row + 1), VEHICLE)
    np.testing.assert_allclose(view.extents, np.ptp(shard.mesh().vertices, axis=0) * shot.stretch, rtol=1e-3)
    assert 0.8 < view.body_share < 0.95, "its mirrors stand out"


def test_from_above_the_nearer_neighbours_stand_lower_in_the_picture(catalogue):
    rng, elevations = np.random.default_rng(0), catalogue.viewpoints[:, 1]
    drops = {False: [], True: []}
    for row in np.flatnonzero((elevations > 20) & (elevations < 60)).repeat(4):
        view = catalogue.view(row).moved(0.3, np.array([200, 200]), (480, 480))
        for nearer, others in zip(drops, populate(view, catalogue, rng), strict=True):
            drops[nearer] += [other.box.y2 - view.box.y2 for other in others]
    assert np.percentile(drops[False], 75) < 5 and np.percentile(drops[True], 10) > 0


def test_lamps_are_white_in_front_and_red_behind(shards):
    catalogue, rng = Catalogue(shards, CAR_KEYPOINTS), np.random.default_rng(0)
    front, rear = (
        with_lamps(np.zeros((176, 256, 3), np.float32), catalogue.view(row), CAR_KEYPOINTS, 1, rng).sum((0, 1))
        for row in (0, 9)
    )
    assert front[1] > 0.8 * front[0] > 0 and rear[1] < 0.3 * rear[0]


def test_tail_lamps_lose_their_red_but_red_paint_does_not():
    colours, mask = np.full((10, 10, 3), 0.2, np.float32), np.ones((10, 10, 1), np.float32)
    colours[0, :, 0] = 0.8
    np.testing.assert_allclose(without_tail_lamps(colours, mask), 0.2, atol=1e-6)
    colours[:5, :, 0] = 0.8
    np.testing.assert_array_equal(without_tail_lamps(colours, mask), colours)


def test_straight_down_there_is_no_tilt():
    rng = np.random.default_rng(0)
    assert {sample_tilt(90, rng) for _ in range(20)} == {0} != {sample_tilt(40, rng)}


def test_a_scene_rolls_as_the_rotation_matrix_does(catalogue):
    rng = np.random.default_rng(0)
    scene = Compositor(catalogue, []).compose(catalogue.view(0), 100, False, rng)
    level = replace(scene, view=replace(scene.view, keypoints=np.array([(10.0, 20, 1), (11, 20, 1)])))
    right, down, _ = np.diff(rolled(level, 25, rng)[0].view.keypoints, axis=0)[0]
    assert (right, -down) == pytest.approx(viewpoint_to_rotation(0, 0, 25)[:2, 0])


@given(st.floats(0, 360), st.floats(-90, 90), st.floats(-180, 180))
@example(0.0, 90.0, 180.0)
@example(180.0, -90.0, -180.0)
def test_soft_targets_read_back_as_their_angles(azimuth, elevation, tilt):
    [targets] = soft_targets(torch.tensor([[azimuth, elevation, tilt]]), BIN_WIDTHS)
    posterior = HeadEstimator(BIN_WIDTHS)({"angles": (targets + 1e-20).log().numpy(), "presence": np.float32(0)})
    assert angle_error([posterior.azimuth, posterior.elevation, posterior.tilt], [azimuth, elevation, tilt]).max() < 0.1


@pytest.mark.parametrize("soft", [True, False])
def test_an_unknown_angle_has_no_target(soft):
    assert soft_targets(torch.tensor([[10.2, np.nan, 3]]), BIN_WIDTHS, soft).sum(-1)[0].tolist() == pytest.approx(
        [1, 0, 1]
    )


def test_a_logistic_fit_finds_the_curve_and_stays_finite_without_one():
    rng = np.random.default_rng(0)
    scores = rng.normal(3, 2, (20_000, 1))
    assert fit_logistic(scores, rng.random(20_000) < 1 / (1 + np.exp(4 - 1.5 * scores[:, 0]))) == pytest.approx(
        (1.5, -4), abs=0.15
    )
    assert 2 < fit_logistic(scores[:50], np.ones(50))[1] < 6
