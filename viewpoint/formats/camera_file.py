"""camera.json: a camera's intrinsics in pixels and, if they are known, its distortion, pitch, roll and height."""

import json
import math
from dataclasses import fields

from viewpoint.errors import SvpError, cause_of
from viewpoint.geometry.camera import Camera, Lens

REQUIRED = ("fx", "fy", "cx", "cy")
DISTORTION_LENGTHS = (0, 4, 5, 8, 12, 14)  # OpenCV's models
FARTHEST_CENTRE = 1e6  # pixels


def parse_camera(contents: str | bytes, name: str) -> Camera:
    """Raises SvpError, which starts with `name`. Keys that are not a camera's are ignored."""
    try:
        return _camera(json.loads(contents, parse_int=float))
    except (ValueError, RecursionError) as error:
        raise SvpError(f"{name}: not JSON: {cause_of(error)}") from error
    except SvpError as error:
        raise SvpError(f"{name}: {error}") from error


def _camera(stored: object) -> Camera:
    if not isinstance(stored, dict):
        raise SvpError(f"it must be a JSON object with {', '.join(REQUIRED)}")
    given = {field.name: stored[field.name] for field in fields(Camera) if stored.get(field.name) is not None}
    if missing := [key for key in REQUIRED if key not in given]:
        raise SvpError(f"it has no {', '.join(missing)}")
    distortion = given.pop("distortion", [])
    if not isinstance(distortion, list) or len(distortion) not in DISTORTION_LENGTHS:
        raise SvpError("distortion must be a list of OpenCV's 4, 5, 8, 12 or 14 coefficients")
    for key, value in [*given.items(), *(("distortion", coefficient) for coefficient in distortion)]:
        if not (isinstance(value, float) and math.isfinite(value)):
            raise SvpError(f"{key} {json.dumps(value)} is not a number")
    Lens(min(given["fx"], given["fy"]))  # it refuses millimetres
    if max(abs(given["cx"]), abs(given["cy"])) > FARTHEST_CENTRE:
        raise SvpError("cx and cy lie far outside any picture")
    if given.get("height", 1) <= 0:
        raise SvpError(f"the height is in metres above the road, so it cannot be {given['height']:g}")
    return Camera(**given, distortion=tuple(distortion))
