"""A camera as a file: camera.json, or a calibration that OpenCV or ROS has written."""

import json
import math
import re
from pathlib import Path
from typing import Any

from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.table import decode
from viewpoint.geometry.camera import Camera, Lens

REQUIRED, MOUNTING, PICTURE = ("fx", "fy", "cx", "cy"), ("pitch", "roll", "height"), ("image_width", "image_height")
DISTORTION_LENGTHS = (0, 4, 5, 8, 12, 14)  # OpenCV's models
FARTHEST_CENTRE = 1e6  # pixels
LARGEST_FILE = 2**22
# What OpenCV's samples and ROS call them, in lower case and without underscores.
MATRIX_NAMES = ("cameramatrix", "k", "mtx")
DISTORTION_NAMES = ("distortioncoefficients", "distcoeffs", "distcoeff", "distortion", "d", "dist")


def read_camera(path: Path | str) -> Camera:
    """Raises SvpError, or OSError if the file cannot be opened."""
    with Path(path).open("rb") as file:
        return parse_camera(file.read(LARGEST_FILE + 1), str(path))


def parse_camera(contents: str | bytes, name: str) -> Camera:
    """Raises SvpError, which starts with `name`. Keys that are not a camera's are ignored."""
    if len(contents) > LARGEST_FILE:
        raise SvpError(f"{name}: larger than a camera's limit of {LARGEST_FILE >> 20} MB")
    text = contents if isinstance(contents, str) else decode(Path(name), contents)
    try:
        return _camera(_parsed(text.strip()))
    except (ValueError, SyntaxError, RecursionError) as error:
        raise SvpError(f"{name}: not JSON, nor OpenCV's or ROS's calibration: {cause_of(error)}") from error
    except SvpError as error:
        raise SvpError(f"{name}: {error}") from error


def describe_camera(camera: Camera) -> dict[str, Any]:
    """The contents of its camera.json."""
    numbers = {key: round(value, 2) for key in REQUIRED + MOUNTING if (value := getattr(camera, key)) is not None}
    lens = {"distortion": list(camera.distortion)} if camera.distortion else {}
    return numbers | lens | dict(zip(PICTURE, camera.picture_size or (), strict=False))


def _parsed(text: str) -> object:
    if text.startswith("<"):
        from xml.etree import ElementTree

        return {part.tag: part.findtext("data", part.text or "").split() for part in ElementTree.fromstring(text)}
    if text.startswith(("{", "[")) or ":" not in text:
        return json.loads(text, parse_int=float)
    import yaml

    try:
        # This loader builds only text, lists and dicts, whatever the tags. OpenCV's first line is not YAML.
        return next(yaml.load_all(re.sub(r"\A%YAML.*", "", text), yaml.BaseLoader), None)
    except yaml.YAMLError as error:
        raise ValueError(error) from error


def _camera(stored: object) -> Camera:
    if not isinstance(stored, dict):
        raise SvpError(f"it must be a JSON object with {', '.join(REQUIRED)}")
    stored = stored if "fx" in stored else _from_matrices(stored)
    given = {key: stored[key] for key in REQUIRED + MOUNTING + PICTURE if stored.get(key) is not None}
    if missing := [key for key in REQUIRED if key not in given]:
        raise SvpError(f"it has no {', '.join(missing)}")
    distortion = stored.get("distortion") or []
    if not isinstance(distortion, list) or len(distortion) not in DISTORTION_LENGTHS:
        raise SvpError("distortion must be a list of OpenCV's 4, 5, 8, 12 or 14 coefficients")
    for key, value in [*given.items(), *(("distortion", coefficient) for coefficient in distortion)]:
        if not (isinstance(value, float) and math.isfinite(value)):
            shown = f" {json.dumps(value)}" if isinstance(value, str | float) else ""
            raise SvpError(f"{key}{shown} is not a number")
    Lens(min(given["fx"], given["fy"]))  # it refuses millimetres
    if max(abs(given["cx"]), abs(given["cy"])) > FARTHEST_CENTRE:
        raise SvpError("cx and cy lie far outside any picture")
    across, down = (round(given.pop(key, 0)) for key in PICTURE)
    size = (across, down) if min(across, down) > 0 else None
    return Camera(**given, distortion=tuple(distortion), picture_size=size)


def _from_matrices(stored: dict) -> dict[str, Any]:
    """As camera.json would have it. A `height` among these keys is the picture's, as in ROS's CameraInfo."""
    named = {str(key).lower().replace("_", ""): value for key, value in stored.items()}

    def numbers(*names: str) -> list[float]:
        value: Any = next((named[name] for name in names if name in named), [])
        value = value.get("data") if isinstance(value, dict) else value
        rows: list = [
            row if isinstance(row, list) else [row] for row in (value if isinstance(value, list) else [value])
        ]
        if not all(isinstance(cell, str | float) for row in rows[:16] for cell in row):
            raise ValueError(f"its {names[0]} is not numbers")
        return [float(cell) for row in rows[:16] for cell in row]

    if len(matrix := numbers(*MATRIX_NAMES)) != 9:
        raise SvpError(f"it has neither {', '.join(REQUIRED)} nor a camera_matrix of nine numbers")
    if named.get("distortionmodel") in ("equidistant", "fisheye") or any(numbers("fisheyemodel")):
        raise SvpError("its lens is a fisheye, whose distortion SVP cannot undo; undistort the pictures first")
    size = numbers("imagewidth", "width") + numbers("imageheight", "height")
    lens = dict(zip(REQUIRED, (matrix[at] for at in (0, 4, 2, 5)), strict=True))
    return lens | dict(zip(PICTURE, size, strict=False)) | {"distortion": numbers(*DISTORTION_NAMES)}
