"""Draws docs/angles.jpg: python docs/angles_figure.py"""

import tempfile
from pathlib import Path

from render.cars.fleet import generate_fleet
from render.job import render_folder
from render.settings import RenderSettings
from viewpoint.formats.sheet import tile

SIDES = ("front", "front left", "left", "rear left", "rear", "rear right", "right", "front right")
ELEVATIONS = (-10.0, 10.0, 30.0, 60.0)
SIZE = (300, 190)

with tempfile.TemporaryDirectory() as folder:
    [car] = generate_fleet(folder, count=1, seed=1)
    [shard] = render_folder(car, folder, RenderSettings(45, ELEVATIONS, SIZE, colour=True)).shards
    captions = {8 + index: f"azimuth {45 * index}°: {side}" for index, side in enumerate(SIDES)}.items()
    heights = {8 * index + 1: f"elevation {angle:g}°" for index, angle in enumerate(ELEVATIONS)}.items()
    cells = [(next(shard.pictures([row], backdrop=190))[0], caption) for row, caption in (*captions, *heights)]
tile(cells, 4, SIZE).save(Path(__file__).with_name("angles.jpg"), quality=88)
