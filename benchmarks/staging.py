"""Rendered scenes whose truth is known: a pole camera's view, and a clip of a turning car."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from features.synthesis.backgrounds import background, with_shadow
from features.synthesis.catalogue import Catalogue, View
from features.synthesis.obstacles import obstacle
from features.synthesis.textures import blend, shaded
from render.job import render_folder
from render.settings import RenderSettings
from render.shard import Shard
from viewpoint.geometry.boxes import Box, mask_to_box
from viewpoint.geometry.camera import Lens
from viewpoint.geometry.pose import Pose

POLE, POLE_SIZE = Lens(900, pitch=40), (1920, 1080)
# By elevation, the bearing that puts a car at the picture's side. The first and the last are its corners.
SIDE_BEARINGS = {13.0: 39, 33.0: 50, 44.0: 64}
CLIP_SIZE, CLIP_CAR_HEIGHT = (480, 270), 40


def pole_scenes(cad: Path, folder: Path, step: float = 50) -> Iterator[tuple[np.ndarray, Box, float]]:
    """Pictures, boxes and true headings. A render is warped as its camera turns on the spot, which is exact."""
    for shard in _render(cad, folder, RenderSettings(step, tuple(SIDE_BEARINGS), distance=6)):
        angles, projections = shard.read("viewpoints").tolist(), shard.read("projections")
        for (azimuth, elevation), projection, layers in zip(
            angles, projections, shard.layers(range(len(angles))), strict=True
        ):
            for side in (-1, 0, 1):
                heading = azimuth + side * SIDE_BEARINGS[elevation]
                seen = POLE.for_picture(*POLE_SIZE).intrinsics @ Pose.from_viewpoint(heading, POLE.pitch).R
                turn = seen @ np.linalg.inv(projection[:, :3])
                image, mask = (cv2.warpPerspective(layer, turn, POLE_SIZE) for layer in layers)
                yield cv2.add(image, cv2.merge([(255 - mask) // 3] * 3)), mask_to_box(mask), heading % 360


def turning_clip(cad: Path, folder: Path, seed: int = 0, step: float = 4) -> Iterator[tuple[np.ndarray, Box, float]]:
    """Frames, boxes and true azimuths of a car that turns full circle as it passes behind a row of obstacles."""
    catalogue, rng = (
        Catalogue(_render(cad, folder, RenderSettings(step, (8.0,), distance=3))),
        np.random.default_rng(seed),
    )
    (width, height), count = CLIP_SIZE, len(catalogue)
    street = background(CLIP_SIZE, [], rng)
    street[height // 2 :] = 0.42
    boxes = (Box(x, height / 2 - 15, x + 50, height / 2 + 25) for x in range(40, width - 60, 55))
    obstacles = [obstacle(CLIP_SIZE, box, rng) for box in boxes]
    for number, view in enumerate(map(catalogue.view, range(count))):
        view = _placed(view, (70 + (width - 140) * number / count, height / 2 + 25))
        picture = shaded(with_shadow(street, view, rng), 1 - view.mask) + view.pixels[..., :3] / np.float32(255)
        for place, (colours, cover) in enumerate(obstacles):
            near = np.abs(np.arange(width) - 65 - 55 * place)[:, None] < 22
            picture = blend(picture, colours, cover * near)
        yield (
            cv2.convertScaleAbs(picture.clip(0, 1) + rng.normal(0, 0.015, picture.shape), alpha=255),
            view.box,
            view.azimuth,
        )


def _placed(view: View, foot: tuple[float, float]) -> View:
    scale = CLIP_CAR_HEIGHT / view.box.height
    return view.moved(
        scale, np.subtract(foot, (scale * (view.box.x1 + view.box.x2) / 2, scale * view.box.y2)), CLIP_SIZE
    )


def _render(cad: Path, folder: Path, grid: RenderSettings) -> list[Shard]:
    report = render_folder(cad, folder, RenderSettings(**vars(grid) | {"colour": True, "orient_with": "none"}))
    report.raise_failures()
    return report.shards
