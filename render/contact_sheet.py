"""A page that shows what was rendered: a row of views for each model."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from render.keypoints import ViewKeypoints
from render.shard import Shard
from viewpoint.formats.sheet import tile
from viewpoint.geometry.angles import angle_error
from viewpoint.geometry.keypoints import side_colour
from viewpoint.running.atomic import atomic_path

AZIMUTHS = (0, 45, 90, 135, 180, 315)
MODELS_A_PAGE = 50
NAME = "contact-sheet"


def write_contact_sheet(shards: Sequence[Shard], folder: Path) -> None:
    models = [list(group) for _, group in groupby(shards, lambda shard: shard.header.cad)]
    write_pages(models, _row, len(AZIMUTHS), folder / NAME)


def write_pages(
    models: Sequence[list[Shard]],
    row: Callable[[list[Shard]], Iterator[tuple[Image.Image, str]]],
    columns: int,
    stem: Path,
) -> None:
    """Write STEM.jpg, then STEM-2.jpg and so on for a large folder."""
    for old_page in stem.parent.glob(f"{stem.name}-[0-9]*.jpg"):
        old_page.unlink()
    for page, start in enumerate(range(0, len(models), MODELS_A_PAGE), 1):
        cells = [cell for model in models[start : start + MODELS_A_PAGE] for cell in row(model)]
        with atomic_path(Path(f"{stem}.jpg" if page == 1 else f"{stem}-{page}.jpg")) as partial:
            tile(cells, columns, (256, 176)).save(partial, "JPEG", quality=90)


def _row(shards: Sequence[Shard]) -> Iterator[tuple[Image.Image, str]]:
    views = [(shard, row) for shard in shards for row in range(shard.header.view_count)]
    azimuths, elevations = np.concatenate([shard.read("viewpoints") for shard in shards]).T
    for wanted in AZIMUTHS:
        best = int(np.argmin(angle_error(azimuths, wanted) + np.abs(elevations - np.median(elevations))))
        shard, row = views[best]
        [(picture, _)] = shard.pictures([row], backdrop=225)
        if keypoints := shard.keypoints():
            picture = _marked(picture.convert("RGB"), keypoints, row)
        yield picture, f"az {round(azimuths[best]) % 360}°  el {round(elevations[best])}°  {shard.header.cad}"


def _marked(picture: Image.Image, keypoints: ViewKeypoints, row: int) -> Image.Image:
    draw = ImageDraw.Draw(picture)
    for name, pixel, visible in zip(keypoints.names, keypoints.pixels[row], keypoints.visible[row], strict=True):
        if visible:
            draw.circle(pixel.tolist(), max(picture.size) / 90, side_colour(name), "black")
    return picture
