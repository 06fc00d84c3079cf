"""PASCAL3D+ (Xiang et al. 2014): a .mat record for each photo, from PASCAL VOC 2012 or from ImageNet."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from evaluation.readers.dataset import Dataset
from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.photo import picture_finder
from viewpoint.formats.records import Annotation, Failure, Source
from viewpoint.formats.table import read_words
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Viewpoint
from viewpoint.running.terminal import log

VOC = Path("PASCAL/VOCdevkit/VOC2012")
SPLITS = ("val", "train", "imagenet-val", "imagenet-train")


def is_root(path: Path) -> bool:
    return any(path.glob("Annotations/*_pascal")) or any(path.glob("Annotations/*_imagenet"))


def read(root: Path, split: str | None, classes: Sequence[str]) -> Dataset:
    kind, *others = classes or ["car"]
    chosen = (split or ("val" if (root / f"Annotations/{kind}_pascal").is_dir() else "imagenet-val")).lower()
    if others or chosen not in SPLITS:
        raise SvpError(f"PASCAL3D+ is scored a class at a time, on one of the splits {', '.join(SPLITS)}")
    source, _, part = chosen.rpartition("-")
    folder = f"{kind}_{source or 'pascal'}"
    if not (records := sorted((root / "Annotations" / folder).glob("[!.]*.mat"))):
        raise SvpError(f"{root / 'Annotations' / folder}: there are no .mat files here")
    listing = root / (f"Image_sets/{folder}_{part}.txt" if source else VOC / f"ImageSets/Main/{part}.txt")
    if split or listing.exists():
        names = {words[0] for _, words in read_words(listing)}
    else:
        log.warning("%s is missing, so every record in %s is scored", listing, folder)
        names, chosen = {path.stem for path in records}, folder
    find = picture_finder(root / "Images" / folder)
    rows = [row for path in records if path.stem in names for row in _objects(path, find(path.stem))]
    objects = [row for row in rows if not isinstance(row, Failure)]
    # As in Render for CNN's AVP, a detection of a difficult object is a false one.
    counted = [label for label, hard in objects if label.detection.category == kind and not hard]
    # A detector is also scored on the photos that show no such object, which only VOC's own folder has.
    paths = (filter(Path.exists, (find(name), root / VOC / f"JPEGImages/{name}.jpg")) for name in sorted(names))
    photos, failures = (
        [path for found in paths for path in islice(found, 1)],
        [row for row in rows if isinstance(row, Failure)],
    )
    return Dataset(f"PASCAL3D+ {kind}, {chosen}", counted, photos=photos, failures=failures)


def _objects(path: Path, picture: Path) -> list[tuple[Annotation, bool] | Failure]:
    """Each with whether it is marked difficult."""
    from scipy.io import loadmat

    source = Source(picture.name, picture, str(path))
    try:
        entries = np.atleast_1d(loadmat(path, simplify_cells=True)["record"]["objects"])
        return [(_annotation(source, entry), bool(_number(entry, "difficult"))) for entry in entries]
    except Exception as error:  # SciPy fails in many ways on a damaged file
        return [Failure(source, f"not a PASCAL3D+ record: {cause_of(error)}")]


def _annotation(source: Source, entry: dict[str, Any]) -> Annotation:
    (x1, y1, x2, y2), view, viewpoint = map(float, entry["bbox"]), entry.get("viewpoint"), None
    if isinstance(view, dict):
        fitted = "" if _number(view, "distance") else "_coarse"
        azimuth, elevation = (_number(view, name + fitted) for name in ("azimuth", "elevation"))
        viewpoint = None if azimuth is None else Viewpoint(azimuth % 360, elevation, _number(view, "theta"))
    box = Box(x1 - 1, y1 - 1, x2, y2)  # it counts pixels from 1, and includes both ends
    occluded, truncated = f"{_number(entry, 'occluded') or 0:g}", bool(_number(entry, "truncated"))
    return Annotation(
        source, Detection(box, str(entry["class"]).lower()), viewpoint, occluded, truncated, source.path.stem
    )


def _number(fields: dict[str, Any], name: str) -> float | None:
    """MATLAB leaves an unset field as an empty array."""
    return float(value) if np.size(value := fields.get(name, ())) else None
