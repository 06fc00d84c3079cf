"""PASCAL3D+ (Xiang et al. 2014): a .mat record for each photo, from PASCAL VOC 2012 or from ImageNet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evaluation.readers.dataset import Dataset
from predict.inputs.photos import picture_finder
from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.labels import VEHICLES, Label
from viewpoint.formats.table import read_words
from viewpoint.geometry.boxes import Box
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
    objects = [own for path in records if path.stem in names for own in _objects(path, find(path.stem))]
    counted = [label for label, hard in objects if label.problem or (label.category == kind and not hard)]
    alike = VEHICLES if kind in VEHICLES else (kind,)
    ignored = [label for label, hard in objects if label.category in alike and (hard or label.category != kind)]
    # A detector is also scored on the photos that show no such object, which only VOC's own folder has.
    places = ((find(name), root / VOC / f"JPEGImages/{name}.jpg") for name in sorted(names))
    photos = [found[0] for own in places if (found := list(filter(Path.exists, own)))]
    return Dataset(f"PASCAL3D+ {kind}, {chosen}", counted, ignored, photos)


def _objects(path: Path, picture: Path) -> Iterator[tuple[Label, bool]]:
    """Each with whether it is marked difficult."""
    from scipy.io import loadmat

    photo = Label(picture.name, picture, place=str(path), group=path.stem)
    try:
        entries = loadmat(path, simplify_cells=True)["record"]["objects"]
        objects = [(_label(photo, own), bool(_number(own, "difficult"))) for own in np.atleast_1d(entries)]
    except Exception as error:  # SciPy fails in many ways on a damaged file
        cause = f"{error} is missing" if isinstance(error, KeyError) else cause_of(error)
        objects = [(replace(photo, problem=f"not a PASCAL3D+ record: {cause}"), False)]
    return iter(objects)


def _label(photo: Label, entry: dict[str, Any]) -> Label:
    (x1, y1, x2, y2), view = map(float, entry["bbox"]), entry.get("viewpoint")
    label = replace(
        photo,
        box=Box(x1 - 1, y1 - 1, x2, y2),  # it counts pixels from 1, and includes both ends
        category=str(entry["class"]).lower(),
        occluded=f"{_number(entry, 'occluded') or 0:g}",
        truncated=bool(_number(entry, "truncated")),
    )
    if not isinstance(view, dict):
        return label
    fitted = "" if _number(view, "distance") else "_coarse"
    azimuth, elevation = (_number(view, name + fitted) for name in ("azimuth", "elevation"))
    return replace(label, azimuth=azimuth and azimuth % 360, elevation=elevation, tilt=_number(view, "theta"))


def _number(fields: dict[str, Any], name: str) -> float | None:
    """MATLAB leaves an unset field as an empty array."""
    return float(value) if np.size(value := fields.get(name, ())) else None
