"""The road as seen from above, with the camera at the bottom: each vehicle's footprint, number and recent path."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from predict.draw.marks import AMBER, GREEN, GREY, INK, WHITE, draw_lines
from predict.prediction import Prediction
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.crop import Pixels

WIDTH = 0.6  # of its height
# It reaches as far as a car's height is this share of the picture's, or as the picture shows the road.
CAR_SHARE, CAR_HEIGHT, REACHES = 0.035, 1.5, (20, 150)
CELL, PATH_POINTS, FAINT = 10, 25, (52, 52, 52)  # the grid's metres


class BirdsEye:
    def __init__(self, camera: Camera, height: int) -> None:
        assert camera.cx is not None and camera.cy is not None
        top, left, right = camera.rays([(camera.cx, 0), (0, camera.cy), (2 * camera.cx, camera.cy)]) @ camera.from_level
        reach = camera.fy * CAR_HEIGHT / (CAR_SHARE * max(2 * camera.cy, 1))
        reach = min(reach, 1.2 * camera.height * top[2] / top[1]) if camera.height and top[1] > 0 else reach
        reach = float(np.clip(reach, *REACHES))
        self._backdrop = np.full((height, round(height * WIDTH / 2) * 2 + 2, 3), INK, np.uint8)
        self._zoom, self._origin = 0.94 * height / reach, np.array([self._backdrop.shape[1] / 2, 0.97 * height])
        self._paths: dict[int | None, deque[Floats]] = {}
        for metres in range(-CELL * math.ceil(reach / CELL), math.ceil(reach), CELL):
            lines = np.array([[(metres, -reach), (metres, 2 * reach)], [(-reach, metres), (reach, metres)]])
            draw_lines(self._backdrop, list(self._pixels(lines)), FAINT, 1)
        for metres in range(CELL, math.ceil(reach), CELL):
            self._write(self._backdrop, f"{metres} m", (4, self._pixels(np.array([0, metres], float))[1] - 3), GREY)
        edges = [self._pixels(np.array([(0, 0), 4 * reach * ray[::2]])) for ray in (left, right)]
        draw_lines(self._backdrop, edges, GREY, 1)

    def drawn(self, views: Sequence[Prediction], height: int) -> Pixels:
        canvas, earlier, self._paths = self._backdrop.copy(), self._paths, {}
        for view in views:
            if not (cuboid := view.cuboid):
                continue
            corners, track = self._pixels(cuboid.footprint), view.detection.track
            (path := self._paths.setdefault(track, earlier.get(track, deque(maxlen=PATH_POINTS)))).append(
                corners.mean(axis=0)
            )
            draw_lines(canvas, [np.array([*path, *reversed(path)])], (30, 110, 45), 1)
            draw_lines(canvas, [corners], GREEN, 1)
            draw_lines(canvas, [corners[:2]], AMBER, 2)
            self._write(canvas, str(track), (float(corners[:, 0].max()) + 3, path[-1][1] + 4), WHITE)
        return canvas if len(canvas) == height else cv2.resize(canvas, (canvas.shape[1], height))

    def _pixels(self, points: Floats) -> Floats:
        """From metres right and ahead."""
        return self._origin + points * (self._zoom, -self._zoom)

    @staticmethod
    def _write(canvas: Pixels, text: str, place: tuple[float, float], colour: tuple[int, int, int]) -> None:
        corner, size = np.clip(place, -1e4, 1e4).astype(int).tolist(), max(len(canvas) / 2000, 0.32)
        cv2.putText(canvas, text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)
