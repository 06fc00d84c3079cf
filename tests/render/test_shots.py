import shutil

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from render.job import render_folder
from render.keypoints import keypoint_named_by, read_keypoint_file
from render.settings import Engine, RenderSettings
from render.shots import plan_shots
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import angle_error
from viewpoint.geometry.framing import project
from viewpoint.geometry.keypoints import mirrored_name
from viewpoint.geometry.vehicles import CAR_KEYPOINTS, VEHICLE


@given(st.integers(0, 99), st.floats(-90, 40), st.floats(0, 50))
def test_random_views_keep_to_their_range_however_they_are_split(seed, lowest, span):
    settings = RenderSettings.random(6, seed=seed, elevations=(lowest, lowest + span))
    shots = plan_shots(settings, "car", range(6), VEHICLE)
    car, van = (plan_shots(settings, name, range(4, 6), VEHICLE) for name in ("car", "van"))
    assert shots[4:] == car != van
    assert all(lowest <= shot.elevation <= lowest + span for shot in shots)


def test_stretched_views_still_agree_with_their_projections_and_vary_in_paint(random_shards):
    shard = random_shards[0]
    for projection, box in zip(shard.read("projections"), shard.read("boxes"), strict=True):
        pixels, _ = project(projection, shard.mesh().vertices)
        np.testing.assert_allclose([*pixels.min(axis=0), *pixels.max(axis=0)], box, atol=2)
    tones = np.array([np.median(image[mask > 0], axis=0) for image, mask in shard.layers(range(24))])
    assert tones.std(axis=0).min() > 15


def test_cycles_draws_the_same_random_views(cars, random_shards, tmp_path):
    (tmp_path / "cad/low").mkdir(parents=True)
    shutil.copy(cars[1], tmp_path / "cad/low")
    settings = RenderSettings.random(5, engine=Engine.CYCLES, samples=2, orient_with="none")
    [shard] = render_folder(tmp_path / "cad", tmp_path / "renders", settings).shards
    with h5py.File(shard.path) as traced, h5py.File(random_shards[0].path) as drawn:
        np.testing.assert_allclose(traced["boxes"], drawn["boxes"][:5], atol=1)
        ours, theirs = (file["images"][:5].mean(axis=(1, 2)).ravel() for file in (traced, drawn))
    assert np.corrcoef(ours, theirs)[0, 1] > 0.85


def test_a_generated_car_shows_the_keypoints_of_its_near_side(shards):
    keypoints, azimuths = shards[0].keypoints(), shards[0].read("viewpoints")[:, 0]
    assert keypoints.names == sorted(CAR_KEYPOINTS)
    visible = dict(zip(keypoints.names, keypoints.visible.T, strict=True))
    for name, facing in {"left_front_wheel": 90, "right_back_wheel": 270, "left_front_light": 30}.items():
        assert visible[name][angle_error(azimuths, facing) <= 30].all()
        assert not visible[name][angle_error(azimuths, facing + 180) <= 20].any()


def test_a_file_beside_the_model_adds_keypoints_and_makes_renders_stale(cars, tmp_path):
    source, settings = shutil.copy(cars[0], tmp_path), RenderSettings(180, (10,), orient_with="none")
    table = tmp_path / f"{cars[0].stem}.keypoints.csv"
    table.write_text("My points\nName;X;Y;Z\n\nBonnet Badge;0;-2,2;0,75\n")
    keypoints = render_folder(source, tmp_path / "renders", settings).shards[0].keypoints()
    assert (keypoints.names[0], keypoints.points[0].tolist()) == ("bonnet_badge", [0, -2.2, 0.75])
    table.write_text("name,x,y,z\nbadge,0,-220,75\n")
    [cause] = render_folder(source, tmp_path / "renders", settings).failures.values()
    assert "badge lies far from the model" in cause


@pytest.mark.parametrize(("rows", "cause"), [("a,1,2\n", "line 2: a keypoint needs"), ("a,1,2,3\nA,1,2,3", "twice")])
def test_a_bad_keypoint_row_is_named(tmp_path, rows, cause):
    (tmp_path / "car.keypoints.csv").write_text("name,x,y,z\n" + rows)
    with pytest.raises(SvpError, match=cause):
        read_keypoint_file(tmp_path / "car.blend")


def test_keypoint_names():
    empties = ("Keypoint: Left Wing.001", "left_front_wheel", "rig_root")
    assert list(map(keypoint_named_by, empties)) == ["left_wing", "left_front_wheel", None]
    assert list(map(mirrored_name, ("upper_left_windshield", "leg_r", "bright"))) == [
        "upper_right_windshield",
        "leg_l",
        "bright",
    ]
