"""The calibration figures of docs/model-card.md: cameras of known height and pitch over rendered cars."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import cv2
import numpy as np
from PIL import Image

from benchmarks import WORK, assets_argument, fresh
from benchmarks.staging import _render
from predict import Box, Camera, Detection, Pose, Predictor, SvpError
from predict.calibrate import calibrate
from predict.detect import Finder
from render.settings import RenderSettings
from render.shard import Shard
from viewpoint.errors import attempt
from viewpoint.geometry.boxes import intersections, mask_to_box
from viewpoint.geometry.framing import centre_and_diagonal
from viewpoint.running.commands import run_command

CARS = ("mini_countryman", "renault_scenic", "kiri_86")  # which the shipped model was not trained on
SIZE, PHOTOS, CARS_A_PHOTO = (1280, 720), 12, 4
# Height, pitch, roll and focal length.
CAMERAS = (
    (4, 5, 0, 1400),
    (4, 20, -3, 800),
    (8, 12, 2, 1500),
    (8, 35, 0, 900),
    (15, 25, 4, 1800),
    (15, 45, -2, 1000),
    (30, 20, 0, 2800),
    (30, 60, 3, 1300),
)
GRID = RenderSettings(72, (3.0, 5.0, 8.0, 12.0, 16.0, 21.0, 27.0, 34.0, 42.0, 50.0, 58.0, 66.0), distance=6)
DIAGONAL, DIAGONAL_SPREAD = 4.85, 0.06  # of a car's 3D box with its mirrors, in metres, and as a share


@click.command()
@assets_argument
@click.option("--model", default="shipped")
def calibration(assets: Path, model: str) -> None:
    shards = [
        shard for name in CARS for shard in _render(assets / f"cad/cars/{name}.blend", WORK / f"grid-{name}", GRID)
    ]
    predictor = Predictor.load(model)
    for height, pitch, roll, focal in CAMERAS:
        camera, folder = Camera(focal, focal, pitch=pitch, roll=roll, height=height).for_picture(*SIZE), fresh("camera")
        found = attempt(calibrate, staged_finder(predictor, shards, camera, folder), folder)
        if isinstance(found, SvpError):
            print(f"{height} m, {pitch}°, {focal} px: {found}", flush=True)
            continue
        best, spreads = found.camera, found.spreads
        print(
            f"{height} m, {pitch}°, {focal} px: focal {best.fx / focal - 1:+.0%} ± {spreads['focal'] / focal:.0%}, "
            f"pitch {best.pitch - pitch:+.1f} ± {spreads['pitch']:.1f}°, "
            f"roll {best.roll - roll:+.1f} ± {spreads['roll']:.1f}°, "
            f"height {best.height / height - 1:+.0%} ± {spreads['height'] / height:.0%}",
            flush=True,
        )


def staged_finder(
    predictor: Predictor, shards: Sequence[Shard], camera: Camera, folder: Path, photos: int = PHOTOS
) -> Finder:
    """It writes photos of cars of varied sizes to the folder, and finds their true boxes."""
    rng, boxes = np.random.default_rng(0), {}
    road, cars = (
        cv2.resize(rng.uniform(85, 135, (36, 64)), SIZE, interpolation=cv2.INTER_CUBIC),
        _cars(shards, camera, rng),
    )
    for number in range(photos):
        picture, placed = np.dstack([road] * 3), list[Box]()
        for _, (image, mask, box) in zip(range(CARS_A_PHOTO), cars, strict=False):
            if not intersections(box, placed).any():
                picture = image + picture * (1 - mask[..., None] / 255)
                placed.append(box)
        Image.fromarray(picture := cv2.convertScaleAbs(picture)).save(folder / f"{number}.png", compress_level=1)
        boxes[picture.tobytes()] = [Detection(box, "car", 1.0) for box in placed]
    return Finder(predictor, lambda frame, threads: boxes[frame.array.tobytes()])


def _cars(
    shards: Sequence[Shard], camera: Camera, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, Box]]:
    """A render is put where the road is seen from its elevation. It is turned exactly, and scaled for the distance."""
    parts = [(shard, shard.read("viewpoints"), shard.read("projections"), shard.mesh().vertices) for shard in shards]
    while True:
        shard, angles, projections, vertices = parts[rng.integers(len(parts))]
        row, bearing, (centre, diagonal) = (
            rng.integers(len(angles)),
            rng.uniform(-70, 70),
            centre_and_diagonal(vertices),
        )
        (azimuth, elevation), projection = angles[row].tolist(), projections[row]
        metres = DIAGONAL * math.exp(rng.normal(0, DIAGONAL_SPREAD)) / diagonal
        distance = (camera.height - metres * np.ptp(vertices[:, 2]) / 2) / math.sin(math.radians(elevation))
        ray = centre + np.linalg.solve(projection[:, :3], projection[:, 3])
        scale, along = metres * np.linalg.norm(ray) / distance, np.outer(ray, ray) / (ray @ ray)
        seen = camera.intrinsics @ camera.from_level @ Pose.from_viewpoint(azimuth + bearing).R
        x, y, depth = seen @ ray
        if 0 < x < SIZE[0] * depth and 0 < y < SIZE[1] * depth:
            turn = seen @ (along + scale * (np.eye(3) - along)) @ np.linalg.inv(projection[:, :3])
            blur = 0.4 * np.linalg.norm(np.cross(projection[0, :3], projection[2, :3])) / (camera.fx * scale)
            [layers] = shard.layers([row])
            image, mask = (cv2.warpPerspective(cv2.GaussianBlur(layer, (0, 0), blur), turn, SIZE) for layer in layers)
            if box := mask_to_box(mask):
                yield image, mask, box


if __name__ == "__main__":
    run_command(calibration)
