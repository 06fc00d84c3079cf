"""Draws docs/traffic.webp, SVP's own drawing of a rendered roundabout: python docs/traffic_figure.py"""

import math
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from predict import Camera, Pose
from render.cars.fleet import generate_fleet
from render.job import render_folder
from render.settings import RenderSettings
from render.shard import Shard
from viewpoint.formats.video import read_frames, writing_video
from viewpoint.geometry.framing import centre_and_diagonal

SIZE, FPS, FRAMES_A_LAP, WARM_UP = (800, 450), 12, 96, 30
CAMERA = Camera(820, 820, pitch=21, height=8).for_picture(*SIZE)
STYLES, UNSEEN_SEED = ("saloon", "van", "hatchback", "suv", "estate"), 7
GRID = RenderSettings(2, (12.0, 14.0, 16.0, 18.5, 21.0, 24.0, 27.0), distance=4.5, colour=True, orient_with="none")
AHEAD, RADIUS, LANE = 23, 7.5, 4.6  # metres: to the roundabout's middle, from there to the lane's, and across the lane


def ground() -> np.ndarray:
    """Drawn at twice the size, to smooth its edges."""
    pixels = np.dstack(np.meshgrid(*(np.arange(2 * side) / 2 for side in SIZE))).reshape(-1, 2)
    rays = CAMERA.rays(pixels) @ CAMERA.from_level
    right, _, ahead = (rays * CAMERA.height / rays[:, 1:2]).T
    outside, across = np.hypot(right, ahead - AHEAD) - RADIUS, np.minimum(abs(right), abs(ahead - AHEAD))
    from_kerb = np.minimum(abs(outside) - LANE / 2, np.where(outside > 0, across - 3.4, np.inf))
    dashes = (outside > LANE / 2) & (across < 0.07) & (outside % 3 < 1.5)
    kinds = [dashes | (abs(from_kerb + 0.3) < 0.06), from_kerb < 0, from_kerb < 0.3]
    colours = np.array([(225, 225, 220), (98, 100, 106), (178, 176, 170), (96, 124, 78)])[np.select(kinds, range(3), 3)]
    grain = np.random.default_rng(0).normal(0, 4, (len(colours), 1))
    return cv2.resize((colours + grain).reshape(2 * SIZE[1], 2 * SIZE[0], 3), SIZE, interpolation=cv2.INTER_AREA)


def with_vehicle(picture: np.ndarray, shards: list[Shard], turn: float) -> np.ndarray:
    """The nearest render, warped to a vehicle that has gone so many degrees round from the near side."""
    vertices = shards[0].mesh().vertices
    centre, sides = centre_and_diagonal(vertices)[0], np.ptp(vertices, axis=0)
    right, ahead = RADIUS * math.sin(math.radians(turn)), AHEAD - RADIUS * math.cos(math.radians(turn))
    place = np.array([right, CAMERA.height - sides[2] / 2, ahead])
    level = Pose.from_viewpoint(270 - turn).R
    eye = -place @ level
    views = [(shard, row, matrix) for shard in shards for row, matrix in enumerate(shard.read("projections"))]
    eyes = np.array([-np.linalg.solve(matrix[:, :3], matrix[:, 3]) - centre for *_, matrix in views])
    shard, row, matrix = views[(eyes @ eye / np.linalg.norm(eyes, axis=1)).argmax()]

    def shown(points: np.ndarray) -> np.ndarray:
        return CAMERA.pixels((points @ level.T + place) @ CAMERA.from_level.T)

    foot = shown(sides / 2 * [(1, 1, -1), (1, -1, -1), (-1, -1, -1), (-1, 1, -1)])
    shadow = cv2.fillConvexPoly(np.zeros(SIZE[::-1]), (16 * foot).astype(np.int32), 0.7, shift=4)
    rendered = np.c_[vertices, np.ones(len(vertices))] @ matrix.T
    warp = cv2.findHomography(rendered[:, :2] / rendered[:, 2:], shown(vertices - centre))[0]
    [layers] = shard.layers([row])
    image, mask = (cv2.warpPerspective(cv2.GaussianBlur(layer, (0, 0), 0.6), warp, SIZE) for layer in layers)
    return image + picture * ((1 - cv2.GaussianBlur(shadow, (0, 0), 3)) * (1 - mask / 255))[..., None]


with tempfile.TemporaryDirectory() as name:
    folder, road, vehicles = Path(name), ground(), dict[str, list[Shard]]()
    generate_fleet(folder / "cad", len(STYLES), UNSEEN_SEED, STYLES)
    for shard in render_folder(folder / "cad", folder / "renders", GRID).shards:
        vehicles.setdefault(shard.header.cad, []).append(shard)
    with writing_video(clip := folder / "roundabout.mp4") as add:
        for number in range(WARM_UP + FRAMES_A_LAP):
            picture, turns = road, 360 * (number / FRAMES_A_LAP + np.arange(len(vehicles)) / len(vehicles))
            placed = zip(turns, vehicles.values(), strict=True)
            for turn, shards in sorted(placed, key=lambda pair: math.cos(math.radians(pair[0]))):
                picture = with_vehicle(picture, shards, turn)
            add(cv2.convertScaleAbs(picture), number / FPS)
    options = "--model", "shipped", "--focal", CAMERA.fx, "--pitch", CAMERA.pitch, "--height", CAMERA.height
    command = sys.executable, "-m", "predict", clip, *options, "--draw", folder / "drawn"
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    drawn = list(read_frames(folder / "drawn" / clip.name, 1, FPS))
first, *others = (Image.fromarray(frame.image) for frame in drawn[WARM_UP:])
first.save(
    Path(__file__).with_name("traffic.webp"), save_all=True, append_images=others, duration=1000 // FPS, quality=60
)
