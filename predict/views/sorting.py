"""Photos sorted into a folder for each view. They are copied or linked: nothing is moved or overwritten."""

import filecmp
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from predict.jobs.outcomes import Outcome, accepted, status_of
from predict.prediction import Status
from predict.views.sides import SIDES, bin_names
from viewpoint.formats.photo import read_photo
from viewpoint.formats.sheet import tile
from viewpoint.geometry.angles import azimuth_bin
from viewpoint.running.atomic import shortened, sole_writer
from viewpoint.running.outputs import Outputs, one_name

GALLERY_ROWS, GALLERY_COLUMNS, THUMBNAIL = 12, 24, (168, 112)


def sort_photos(
    outcomes: Iterable[Outcome], target: Path, bins: int | None = None, link: bool = False
) -> dict[str, list[Path]]:
    """Into the eight named sides, or so many `bins`. Returns the photos by folder, and writes a gallery."""
    names, placed = bin_names(bins) if bins else SIDES, defaultdict[str, list[Path]](list)
    with sole_writer(target):
        outputs = Outputs(target)
        for outcome in outcomes:
            if (status := status_of(outcome)) is not Status.ERROR:
                view = accepted(outcome)
                name = names[int(azimuth_bin(view.azimuth, len(names)))] if view else f"rejected/{status}"
                placed[name].append(_place(outcome.source.path, target / name, link, outputs))
        folders = {name: placed[name] for name in (*names, *sorted(set(placed) - set(names)))}
        if any(folders.values()):
            with outputs.writing(outputs.claim(target / "gallery.jpg", "gallery"), "gallery") as partial:
                _gallery(folders).save(partial, "JPEG", quality=92)
    return folders


def is_sorted(photo: Path, target: Path) -> bool:
    """Whether it lies in one of the folders that sorting fills."""
    folder, root = photo.parent.resolve(), target.resolve()
    return root in folder.parents and folder.relative_to(root).parts[0].startswith((*SIDES, "azimuth-", "rejected"))


def _place(source: Path, folder: Path, link: bool, outputs: Outputs) -> Path:
    """Under its own name if that is free, else after its folder too. An earlier copy in another folder is removed."""
    status = source.stat()  # another photo may take this one's path, and the copy be all that is left of it
    earlier = outputs.made_from(origin := f"{one_name(source, outputs.folder)} {status.st_size} {status.st_mtime_ns}")
    if earlier and earlier.parent == folder:
        return earlier
    names = (
        folder / source.name,
        folder / shortened(f"{source.absolute().parent.name[:60]}-{source.stem}", source.suffix),
    )
    if not (target := next((name for name in names if name.is_file() and filecmp.cmp(source, name, False)), None)):
        with outputs.writing(target := outputs.claim(names[os.path.lexists(names[0])], origin), origin) as partial:
            partial.symlink_to(source.resolve()) if link else shutil.copy2(source, partial)
    if earlier:
        outputs.remove(earlier)
    return target


def _gallery(folders: dict[str, list[Path]]) -> Image.Image:
    """The thesis's Figure 6.17: a column for each folder, of its first photos."""

    def cell(paths: list[Path], row: int) -> Image.Image:
        if row >= len(paths):
            return Image.new("RGB", THUMBNAIL, "white")
        picture = read_photo(paths[row], lambda width, height: width / THUMBNAIL[0]).picture
        picture.thumbnail(THUMBNAIL)
        return picture

    columns = list(folders.items())[:: -(-len(folders) // GALLERY_COLUMNS)]
    rows = range(min(max(len(paths) for paths in folders.values()), GALLERY_ROWS))
    cells = [(cell(paths, row), "" if row else f"{name} ({len(paths)})") for row in rows for name, paths in columns]
    return tile(cells, len(columns), THUMBNAIL)
