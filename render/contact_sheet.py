"""A page that shows what was rendered: a row of views for each model."""

import io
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
from viewpoint.running.outputs import Outputs
from viewpoint.running.parallel import batched

AZIMUTHS = (0, 45, 90, 135, 180, 315)
MODELS_A_PAGE = 50
NAME = "contact-sheet.jpg"


def write_contact_sheet(shards: Sequence[Shard], folder: Path) -> list[Path]:
    models = [list(group) for _, group in groupby(shards, lambda shard: shard.header.cad)]
    return write_pages(models, _row, len(AZIMUTHS), folder / NAME)


def write_pages(
    models: Sequence[list[Shard]],
    row: Callable[[list[Shard]], Iterator[tuple[Image.Image, str]]],
    columns: int,
    first: Path,
) -> list[Path]:
    """The pages are NAME.jpg, NAME-2.jpg and so on, passing over the files that are not SVP's."""
    outputs, pages = Outputs(first.parent), list[Path]()
    for number, some in enumerate(batched(models, MODELS_A_PAGE), 1):
        picture, origin = io.BytesIO(), f"{first.stem}, page {number}"
        tile([cell for model in some for cell in row(model)], columns, (256, 176)).save(picture, "JPEG", quality=90)
        page = outputs.made_from(origin) or (first if number == 1 else first.with_stem(f"{first.stem}-{number}"))
        if not (page.is_file() and page.read_bytes() == picture.getvalue()):
            page = outputs.claim(first, origin)
            with outputs.writing(page, origin) as partial:
                partial.write_bytes(picture.getvalue())
        pages.append(page)
    for path in set(first.parent.glob(f"{first.stem}*.jpg")) - set(pages):
        if (outputs.origin_of(path) or "").startswith(f"{first.stem}, page"):
            outputs.remove(path)
    return pages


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
