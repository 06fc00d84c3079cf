import json

import pytest

from viewpoint.errors import SvpError
from viewpoint.formats.camera_file import parse_camera
from viewpoint.geometry.camera import Camera

LENS = {"fx": 900, "fy": 910.5, "cx": 640, "cy": 360}


def test_every_part_is_read():
    stored = LENS | {"distortion": [0.1, 0, 0, 0], "pitch": 12, "roll": -3, "height": 9, "made by": "us"}
    assert parse_camera(json.dumps(stored).encode("utf-8-sig"), "") == Camera(*LENS.values(), (0.1, 0, 0, 0), 12, -3, 9)
    assert parse_camera(json.dumps(LENS | {"pitch": None}), "") == Camera(*LENS.values())


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ("fx=900", "not JSON"),
        ([900], "it must be a JSON object"),
        ({"fx": 900, "fy": 900}, "it has no cx, cy"),
        (LENS | {"cx": "640"}, 'cx "640" is not a number'),
        (LENS | {"roll": float("nan")}, "roll NaN is not a number"),
        (LENS | {"fx": 35}, "a focal length of 35 is not in pixels"),
        (LENS | {"cx": 1e300}, "cx and cy lie far outside"),
        (LENS | {"distortion": [0.1]}, "distortion must be a list"),
        (LENS | {"height": -2}, "the height is in metres above the road"),
    ],
)
def test_a_bad_camera_is_named_with_its_cause(stored, cause):
    with pytest.raises(SvpError, match=rf"^camera\.json: {cause}"):
        parse_camera(stored if isinstance(stored, str) else json.dumps(stored), "camera.json")
