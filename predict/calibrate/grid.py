"""The road's grid over a frame, by which to check a calibration: its squares should lie flat on the road."""

import cv2
import numpy as np
from PIL import Image

from predict.draw.marks import AMBER, GREEN, draw_lines, tag
from viewpoint.formats.photo import ImageLike, read_photo
from viewpoint.geometry.camera import Camera

CELL, LEAST_LONG_SIDE = 5, 960  # metres, and pixels
# It ends where a cell is so many pixels deep.
THINNEST = 5


def draw_grid(image: ImageLike, camera: Camera) -> Image.Image:
    """With the horizon in amber, if it shows."""
    frame = read_photo(image)
    zoom = max(LEAST_LONG_SIDE / max(frame.size), 1)
    size = round(frame.size[0] * zoom), round(frame.size[1] * zoom)
    photo, camera = np.asarray(frame.picture.convert("RGB").resize(size)), camera.for_picture(*size)
    assert camera.height
    cells, canvas = int(np.sqrt(camera.fy * camera.height / CELL / THINNEST)) + 1, photo.copy()
    marks = CELL * np.arange(-cells, cells + 1)
    across, ahead = np.meshgrid(marks, marks)
    corners = np.stack([across, np.full(across.shape, camera.height), ahead], axis=2) @ camera.from_level.T
    sides = np.concatenate(
        [np.stack([grid[:-1], grid[1:]], 2).reshape(-1, 2, 3) for grid in (corners, corners.swapaxes(0, 1))]
    )
    horizon = np.array([[(-2, 0, 1), (2, 0, 1)]]) @ camera.from_level.T
    for lines, colour in ((sides, GREEN), (horizon, AMBER)):
        if len(seen := lines[(lines[..., 2] > 0.1).all(axis=1)]):
            draw_lines(canvas, list(camera.pixels(seen.reshape(-1, 3)).reshape(-1, 2, 2)), colour, 1)
    picture = Image.fromarray(cv2.addWeighted(canvas, 0.7, photo, 0.3, 0))
    text = f"{CELL} m squares;  pitch {camera.pitch:.1f}°,  roll {camera.roll:.1f}°,  height {camera.height:.1f} m"
    picture.paste(caption := tag(text, max(size) // 32), (8, size[1] - caption.height - 8), caption)
    return picture
