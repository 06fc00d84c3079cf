import json

import cv2
import numpy as np
import pytest

from viewpoint.errors import SvpError
from viewpoint.formats.camera_file import describe_camera, parse_camera, read_camera
from viewpoint.geometry.camera import Camera

LENS = {"fx": 900, "fy": 910.5, "cx": 640, "cy": 360}
CALIBRATED = Camera(*LENS.values(), (-0.2, 0.1, 0, 0, 0), picture_size=(1280, 720))
ROS = """image_width: 1280
image_height: 720
camera_matrix: {rows: 3, cols: 3, data: [900, 0, 640, 0, 910.5, 360, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.2, 1e-1, 0, 0, 0]}
"""
CAMERA_INFO = "height: 720\nwidth: 1280\nD: [-0.2, 0.1, 0, 0, 0]\nK: [900, 0, 640, 0, 910.5, 360, 0, 0, 1]\n---\n"


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_opencv_s_own_files_are_read(suffix, tmp_path):
    file = cv2.FileStorage(str(path := tmp_path / f"camera.{suffix}"), cv2.FILE_STORAGE_WRITE)
    parts = {"camera_matrix": CALIBRATED.intrinsics, "distortion_coefficients": np.array(CALIBRATED.distortion)}
    for name, value in (parts | {"image_width": 1280, "image_height": 720, "calibration_time": "noon"}).items():
        file.write(name, value)
    file.release()
    assert read_camera(path) == CALIBRATED


def test_ros_s_files_are_read_and_their_height_is_the_picture_s():
    for text in (ROS, CAMERA_INFO, json.dumps(describe_camera(CALIBRATED))):
        assert parse_camera(text, "") == CALIBRATED


def test_a_camera_follows_a_scaled_picture_and_refuses_another_shape():
    assert CALIBRATED.for_picture(640, 360).intrinsics[:2] == pytest.approx(CALIBRATED.intrinsics[:2] / 2)
    with pytest.raises(SvpError, match="for pictures of 1280 x 720, not 720 x 1280"):
        CALIBRATED.for_picture(720, 1280)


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
        ({"focal": 900}, "it has neither fx, fy, cx, cy nor a camera_matrix"),
        ("K: [[a, b]]", "not JSON, nor OpenCV's or ROS's"),
        ("<opencv_storage>", "not JSON, nor OpenCV's or ROS's"),
        (ROS.replace("plumb_bob", "equidistant"), "its lens is a fisheye"),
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
