"""Synthetic images of the shared vehicles that the shipped model was not trained on, on backgrounds new to it."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks import WORK
from features.synthesis.catalogue import Catalogue
from features.synthesis.scene import Compositor, Scene
from render.job import render_folder
from render.settings import RenderSettings
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.vehicles import CAR_KEYPOINTS

HELD_OUT = ("mini_countryman", "renault_scenic", "kiri_86", "scopia_truck", "scopia_coach")
KEYPOINTS = Path(__file__).parents[1] / "recipe/keypoints"


def held_out_renders(assets: Path, name: str, views: int, **settings) -> Catalogue:
    (cad := WORK / "held-out").mkdir(parents=True, exist_ok=True)
    for model in HELD_OUT:
        for path in (assets / f"cad/cars/{model}.blend", *KEYPOINTS.glob(f"{model}.*")):
            shutil.copy(path, cad)
    report = render_folder(
        cad, WORK / f"held-out-{name}", RenderSettings.random(views, seed=1, orient_with="none", **settings)
    )
    report.raise_failures()
    return Catalogue(report.shards, CAR_KEYPOINTS)


def staged(
    catalogue: Catalogue, assets: Path, longest_side: Callable[[Box], float], rng: np.random.Generator
) -> Iterator[tuple[Scene, Image.Image]]:
    """Every view, with a cluttered background and other vehicles behind it."""
    compositor = Compositor(catalogue, sorted((assets / "photos/no-vehicle").glob("*.jpg"))[1::2])
    for view in map(catalogue.view, range(len(catalogue))):
        scene = compositor.compose(view, longest_side(view.box), False, rng)
        yield scene, Image.fromarray(cv2.convertScaleAbs(scene.picture.clip(0, 1), alpha=255))
