"""Datasets as they are distributed. Each module here recognises one layout."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from evaluation.readers import epfl, kitti, pascal
from evaluation.readers.dataset import Dataset, Subset
from viewpoint.errors import SvpError
from viewpoint.formats.kitti import DONT_CARE
from viewpoint.formats.labels import read_labels
from viewpoint.formats.records import Annotation
from viewpoint.geometry.vehicles import VEHICLE_CLASSES
from viewpoint.running.terminal import log

__all__ = ["Dataset", "Subset", "read_dataset"]


def read_dataset(
    source: Path | str, split: str | None = None, subset: Subset | None = None, classes: Collection[str] = ()
) -> Dataset:
    """A labels.csv or its folder, or a copy of KITTI, PASCAL3D+ or EPFL cars. The defaults are the thesis's choices."""
    path, wanted = Path(source), [name.lower() for name in classes]
    path.stat()  # names a path that is not there
    if root := epfl.find_root(path):
        dataset = epfl.read(root, split)
    elif pascal.is_root(path):
        dataset = pascal.read(path, split, wanted)
    elif split:
        raise SvpError(f"{path}: only PASCAL3D+ and EPFL cars have splits")
    elif labels := kitti.find_labels(path):
        dataset, subset, wanted = kitti.read(labels), subset or Subset.VISIBLE, wanted or ["car"]
    elif path.is_dir() and not (path / "labels.csv").exists():
        raise SvpError(f"{path}: holds no labels.csv, and is not laid out as KITTI, PASCAL3D+ or EPFL cars")
    else:
        file = path / "labels.csv" if path.is_dir() else path
        dataset = Dataset.of(file.resolve().parent.name, read_labels(file))
        if any(label.distance for label in dataset.labels) and (camera := file.with_name("camera.json")).exists():
            dataset = replace(dataset, camera=camera)
    return _filtered(dataset, path, subset or Subset.ALL, wanted)


def _filtered(dataset: Dataset, path: Path, subset: Subset, classes: list[str]) -> Dataset:
    def counts(label: Annotation) -> bool:
        of_class = not classes or label.detection.category in classes
        return of_class and subset.holds(label) and label.viewpoint is not None

    if not (kept := list(filter(counts, dataset.labels))) and not dataset.failures:
        raise SvpError(f"{path}: none of its {len(dataset.labels)} objects is chosen; see --subset and --classes")
    if len(kept) < len(dataset.labels):
        log.info(
            "%s: scoring %d objects (%s; %s)", dataset.name, len(kept), ", ".join(classes) or "every class", subset
        )
    alike = {DONT_CARE, *classes, *(VEHICLE_CLASSES if set(classes) & set(VEHICLE_CLASSES) else ())}
    others = [
        label for label in dataset.labels if not counts(label) and (not classes or label.detection.category in alike)
    ]
    photos = dataset.photos or list(dict.fromkeys(label.source.path for label in dataset.labels))
    return replace(dataset, labels=kept, ignored=dataset.ignored + others, photos=photos)
