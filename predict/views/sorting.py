"""Photos sorted into a folder for each view. They are copied or linked: nothing is moved or overwritten."""

import filecmp
import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from predict.batch import Outcome, accepted, status_of
from predict.draw.folder import Namer, is_our_picture, save_picture
from predict.photo import Photo
from predict.prediction import Status
from predict.views.sides import SIDES, bin_names
from viewpoint.formats.sheet import tile
from viewpoint.geometry.angles import azimuth_bin
from viewpoint.running.atomic import atomic_path, sole_writer

GALLERY_ROWS, GALLERY_COLUMNS, THUMBNAIL = 12, 24, (168, 112)


def sort_photos(
    outcomes: Iterable[Outcome], target: Path, bins: int | None = None, link: bool = False
) -> dict[str, list[Path]]:
    """Into the eight named sides, or so many `bins`. Returns the photos by folder, and writes a gallery."""
    names, placed = bin_names(bins) if bins else SIDES, defaultdict[str, list[Path]](list)
    with sole_writer(target):
        for label, result in outcomes:
            if (status := status_of(result)) is not Status.ERROR:
                view = accepted(result)
                name = names[int(azimuth_bin(view.azimuth, len(names)))] if view else f"rejected/{status}"
                placed[name].append(_place(label.path, target / name, link))
        folders = {name: placed[name] for name in (*names, *sorted(set(placed) - set(names)))}
        if any(folders.values()):
            save_picture(_gallery(folders), Namer(target, ".jpg", is_our_picture)(Path("gallery.jpg")))
    return folders


def _place(source: Path, folder: Path, link: bool) -> Path:
    """Under its own name if that is free, else after its folder too. A rerun finds it there."""
    folder.mkdir(parents=True, exist_ok=True)
    stem, target, number = f"{source.absolute().parent.name[:60]}-{source.stem[:60]}", folder / source.name, 1
    while target.exists() or target.is_symlink():
        if target.is_file() and filecmp.cmp(source, target, shallow=False):
            return target
        target, number = folder / (stem + (f"-{number}" if number > 1 else "") + source.suffix), number + 1
    if link:
        target.symlink_to(source.resolve())
    else:
        with atomic_path(target, folder.parent) as partial:
            shutil.copy2(source, partial)
    return target


def _gallery(folders: dict[str, list[Path]]) -> Image.Image:
    """The thesis's Figure 6.17: a column for each folder, of its first photos."""

    def cell(paths: list[Path], row: int) -> Image.Image:
        if row >= len(paths):
            return Image.new("RGB", THUMBNAIL, "white")
        picture = Photo.load(paths[row], lambda width, height: width / THUMBNAIL[0]).picture
        picture.thumbnail(THUMBNAIL)
        return picture

    columns = list(folders.items())[:: -(-len(folders) // GALLERY_COLUMNS)]
    rows = range(min(max(len(paths) for paths in folders.values()), GALLERY_ROWS))
    cells = [(cell(paths, row), "" if row else f"{name} ({len(paths)})") for row in rows for name, paths in columns]
    return tile(cells, len(columns), THUMBNAIL)
