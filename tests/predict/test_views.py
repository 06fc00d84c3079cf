import json

import numpy as np
import pytest
from PIL import Image

from predict.views import relative_rotation, side_name
from predict.views.sides import SIDES


@pytest.fixture
def views(command, shards, tmp_path):
    """The folder `car` has views from 0, 40, 180 and 260 degrees, and one of the sky."""
    (tmp_path / "car/again").mkdir(parents=True)
    for name, (picture, box) in zip(
        ("d", "c", "b", "a", "again/c"), shards[0].pictures([0, 2, 9, 13, 20]), strict=True
    ):
        picture.crop(box).save(tmp_path / f"car/{name}.png")
    Image.linear_gradient("L").save(tmp_path / "car/sky.png")
    return lambda *arguments: command("predict.views", *arguments, cwd=tmp_path)


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.*"))


def test_sides_are_centred_on_their_azimuths():
    assert [side_name(at) for at in (338, 22, 23, 90, 180, 300)] == [
        "front",
        "front",
        "front-left",
        "left",
        "rear",
        "front-right",
    ]


def test_sorting_copies_and_never_overwrites(views, tmp_path):
    (tmp_path / "car/sorted/front").mkdir(parents=True)
    (mine := tmp_path / "car/sorted/front/d.png").write_text("mine")
    assert [views("sort", "car", "car/sorted").returncode for _ in range(2)] == [0, 0]
    assert listing(tmp_path / "car/sorted") == [
        "front-left/again-c.png",
        "front-left/c.png",
        "front/car-d.png",
        "front/d.png",
        "gallery.jpg",
        "rear/b.png",
        "rejected/no-object/sky.png",
        "right/a.png",
    ]
    assert (mine.read_text(), (tmp_path / "car/d.png").exists()) == ("mine", True)
    views("sort", "car/b.png", "linked", "--bins", 12, "--link")
    assert (tmp_path / "linked/azimuth-180/b.png").readlink() == tmp_path / "car/b.png"


def test_each_folder_is_a_walk_round(views):
    car, again = map(json.loads, views("walk", "car", "--json").stdout.splitlines())
    assert [photo["image"] for photo in car["photos"]] == [f"car/{name}.png" for name in "dcba"]
    assert (car["missing"], car["rejected"]) == (["left", "rear-left", "rear-right", "front-right"], ["car/sky.png"])
    assert len(again["missing"]) == len(SIDES) - 1


def test_the_relative_rotation_takes_one_camera_to_the_other(views, predictor, shards):
    first, second = (predictor.predict(*view) for view in shards[0].pictures([2, 31]))
    turn = relative_rotation(first, second)
    assert (turn.azimuth, turn.elevation) == (-140, 16)
    np.testing.assert_allclose(turn.rotation @ first.rotation, second.rotation, atol=1e-9)
    assert json.loads(views("relative", "car/c.png", "car/b.png", "--json").stdout)["azimuth"] == pytest.approx(
        140, abs=8
    )
    assert "sky.png: it shows no whole object" in views("relative", "car/c.png", "car/sky.png").stderr


def test_the_nearest_cad_models_come_once_each(views, hog_model, shards):
    lines = views("nearest", "car/c.png", "--model", hog_model).stdout.splitlines()
    assert [line.split()[1] for line in lines] == [shard.header.cad for shard in shards]


def test_sorting_again_moves_only_its_own_copies(views, hog_model, tmp_path):
    (tmp_path / "car/c.png").rename(tmp_path / f"car/{'c' * 244}.png")
    assert views("sort", "car", "car/again").returncode == 0
    before = listing(tmp_path / "car/again")
    (tmp_path / "car/again/rear/b.png").write_text("retouched")
    assert views("sort", "car", "car/again", "--bins", 4, "--model", hog_model).returncode == 0
    after = listing(tmp_path / "car/again")
    assert len(before) == 8, "the six photos, the one that was there already, and the gallery"
    assert [name for name in after if not name.startswith(("azimuth-", "rejected"))] == [
        "c.png",
        "gallery.jpg",
        "rear/b.png",
    ]
    assert len(after) == 9
