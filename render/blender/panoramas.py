"""Blender's own panoramas, as light for rendering and as backgrounds for training."""

from functools import cache
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

from render.blender.materials import read_pixels
from render.daylight import EVEN, PANORAMAS, Daylight
from render.shard import PANORAMA_FOLDER
from render.surface import linear_to_srgb
from viewpoint.geometry.angles import Floats
from viewpoint.running.atomic import atomic_path
from viewpoint.running.terminal import Advance

MID_GREY = 0.2


@cache
def load_daylight(name: str = PANORAMAS[0]) -> Daylight:
    return Daylight(np.ones((256, 512), np.float32)) if name == EVEN else Daylight.from_photo(_radiance(name))


def save_panoramas(advance: Advance, renders: Path, names: list[str]) -> None:
    (folder := renders / PANORAMA_FOLDER).mkdir(exist_ok=True)
    for name in names:
        exposed = (radiance := _radiance(name)[::-1].clip(0)) * MID_GREY / np.median(radiance)
        picture = Image.fromarray(np.rint(255 * linear_to_srgb(exposed / (1 + 0.7 * exposed))).astype(np.uint8))
        with atomic_path(folder / f"{name}.jpg", renders) as partial:
            picture.save(partial, "JPEG", quality=95)


def _radiance(name: str) -> Floats:
    folder = bpy.utils.system_resource("DATAFILES", path="studiolights/world")
    return read_pixels(bpy.data.images.load(f"{folder}/{name}.exr"))[..., :3]
