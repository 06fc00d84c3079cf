"""An object in a scene: perhaps on a road, with its shadow, among others of its kind, and behind obstacles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from features.synthesis.backgrounds import background, photo_patch, with_road, with_shadow
from features.synthesis.catalogue import Catalogue, View
from features.synthesis.lamps import darkened, with_glints, with_lamps, without_tail_lamps
from features.synthesis.obstacles import obstacle
from features.synthesis.street import Street, populate
from features.synthesis.textures import Size, blend, grain, noise, shaded
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import BACKDROP

# The scene's margin on each side of the object, as a share of its box.
MARGIN = 0.22
LEAST_SHOWN, CLEAR = 0.25, 0.92  # shares of the object that show
FROM_ABOVE = 30  # degrees
NIGHT_SHARE, DAYTIME_LAMPS_SHARE = 0.06, 0.1
UNLIT_SHARE, GLINTING_SHARE = 0.45, 0.3


@dataclass(frozen=True)
class Scene:
    picture: Floats  # (H, W, 3)
    view: View  # the object, in the picture's pixels
    cover: Floats  # (H, W, 1): how far each pixel is hidden by what stands in front

    @property
    def shown(self) -> Floats:
        """(H, W, 1): where the object can be seen."""
        return self.view.mask * (1 - self.cover)

    @property
    def shown_share(self) -> float:
        return float(self.shown.sum()) / max(float(self.view.mask.sum()), 1)

    def behind(self, picture: Floats, mask: Floats, least_shown: float) -> "Scene":
        """`picture` has something more in front, at `mask`. It is left out if it would hide too much."""
        hidden = Scene(picture, self.view, np.maximum(self.cover, mask))
        return hidden if hidden.shown_share >= least_shown else self


@dataclass(frozen=True)
class Compositor:
    catalogue: Catalogue
    photos: Sequence[Path]
    backgrounds: bool = True
    harsh_light: bool = True  # night, glints, and lamps that do not show

    def compose(
        self, view: View, longest_side: float, occluded: bool, rng: np.random.Generator, frame: Box | None = None
    ) -> Scene:
        """`longest_side` is the object's, in pixels. `frame` is the part of the view's picture that the scene shows."""
        frame, scale = frame or view.box.grown(1 + 2 * MARGIN), longest_side / max(view.box.width, view.box.height)
        size = max(round(frame.width * scale), 16), max(round(frame.height * scale), 16)
        view = view.moved(scale, np.array(frame[:2]) * -scale, size)
        picture, street = self.empty(size, rng), Street([], [])
        if self.backgrounds:
            from_above = view.elevation > FROM_ABOVE
            if view.spec.on_road and rng.random() < (0.85 if from_above else 0.6):
                picture = with_road(picture, view, rng)
            if view.spec.on_road and rng.random() < (0.6 if occluded or from_above else 0.2):
                street = populate(view, self.catalogue, rng)
            strays = rng.choice([0, 1, 2], p=[0.6, 0.3, 0.1] if occluded else [0.85, 0.11, 0.04])
            for other in street.behind or [self._neighbour(view, rng.uniform(0.55, 0.95), rng) for _ in range(strays)]:
                picture = self._paste(picture, other, rng)
        scene = Scene(self._paste(picture, view, rng), view, np.zeros((*size[::-1], 1), np.float32))
        for other in street.in_front:
            scene = scene.behind(self._paste(scene.picture, other, rng), other.mask, LEAST_SHOWN if occluded else CLEAR)
        scene = self._occlude(scene, rng) if occluded and scene.shown_share > CLEAR else scene
        return self._light(scene, rng) if self.backgrounds and self.harsh_light and view.spec.on_road else scene

    def empty(self, size: Size, rng: np.random.Generator) -> Floats:
        if self.backgrounds:
            return background(size, self.photos, rng)
        return np.full((*size[::-1], 3), BACKDROP / 255, np.float32)

    def _occlude(self, scene: Scene, rng: np.random.Generator) -> Scene:
        view, size = scene.view, scene.picture.shape[1::-1]
        for kind in [["other"], ["obstacle"], ["other", "obstacle"], ["other"] * 2][
            rng.choice(4, p=[0.5, 0.3, 0.1, 0.1])
        ]:
            if kind == "other":
                other = self._neighbour(view, 1 + rng.uniform(0.15, 1) ** 2, rng)
                picture, mask = self._paste(scene.picture, other, rng), other.mask
            else:
                colours, mask = obstacle(size, view.box, rng)
                picture = blend(scene.picture, colours, mask)
            scene = scene.behind(picture, mask, LEAST_SHOWN)
        return scene

    def _light(self, scene: Scene, rng: np.random.Generator) -> Scene:
        if (hour := rng.random()) > NIGHT_SHARE + DAYTIME_LAMPS_SHARE:
            return scene
        picture, glare = (darkened(scene.picture, rng), 1.0) if hour < NIGHT_SHARE else (scene.picture, 0.35)
        lit = with_lamps(picture, scene.view, self.catalogue.keypoint_names, glare, rng)
        return replace(scene, picture=blend(lit, picture, scene.cover))

    def _neighbour(self, view: View, nearness: float, rng: np.random.Generator) -> View:
        """Another object on the same ground, `nearness` times as large. Most face the same way, as parked cars do."""
        turn = rng.choice([0, 180, rng.uniform(0, 360)], p=[0.55, 0.2, 0.25]) + rng.normal(0, 6)
        other, box = self.catalogue.view_near(view.azimuth + turn, view.elevation, rng), view.box
        steepness = np.clip(view.elevation / 25, 0, 1)
        scale = (1 + (nearness - 1) * (1 - 0.8 * steepness)) * box.height / other.box.height * rng.uniform(0.85, 1.15)
        drop = (nearness - 1) * box.height * (1 + steepness) + rng.normal(0, 0.05) * box.height
        # The farther the overlap goes, the more of the box one of them hides.
        overlap = rng.uniform(0.1, 0.8) * min(box.width, other.box.width * scale)
        left = box.x2 - overlap if rng.random() < 0.5 else box.x1 + overlap - other.box.width * scale
        shift = np.array([left - other.box.x1 * scale, box.y2 + drop - other.box.y2 * scale])
        return other.moved(scale, shift, view.pixels.shape[1::-1])

    def _paste(self, picture: Floats, view: View, rng: np.random.Generator) -> Floats:
        size, colours = picture.shape[1::-1], cv2.cvtColor(view.pixels, cv2.COLOR_RGBA2RGB) * np.float32(1 / 255)
        if self.backgrounds:
            picture = with_shadow(picture, view, rng) if rng.random() < 0.85 else picture
            if self.harsh_light and view.spec.on_road and rng.random() < UNLIT_SHARE:
                colours = without_tail_lamps(colours, view.mask)
            if self.harsh_light and view.spec.on_road and rng.random() < GLINTING_SHARE:
                colours = with_glints(colours, view.mask, rng)
            if self.photos and rng.random() < 0.5:  # real paint mirrors its surroundings in detail
                mirrored = photo_patch(size, self.photos, rng)
                colours = colours + shaded(mirrored - mirrored.mean(), view.mask * np.float32(rng.uniform(0.05, 0.3)))
            if self.photos and view.spec.repaintable and rng.random() < 0.12:  # a livery, or an advertisement
                colours = blend(colours, colours * 1.6 * photo_patch(size, self.photos, rng), _patches(size, rng))
            if rng.random() < 0.3:  # dirt, and the shade of trees
                pattern = grain(size, rng) if rng.random() < 0.5 else np.tanh(3 * noise(size, (3, 2), rng))
                colours = shaded(colours, np.exp(pattern * np.float32(rng.uniform(0.03, 0.22))))
        return shaded(picture, 1 - view.mask) + colours * np.float32(rng.uniform(0.75, 1.15))


def _patches(size: Size, rng: np.random.Generator) -> Floats:
    return (6 * noise(size, (3, 3), rng) - 2).clip(0, 1)
