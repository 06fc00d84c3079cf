"""Datasets as they are distributed. Each module here recognises one layout."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from evaluation.readers import epfl, kitti, pascal
from evaluation.readers.dataset import Dataset, Subset
from viewpoint.errors import SvpError
from viewpoint.formats.kitti import DONT_CARE
from viewpoint.formats.labels import VEHICLES, Label, read_labels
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
        dataset = Dataset(file.resolve().parent.name, read_labels(file, with_angles=True))
    return _filtered(dataset, path, subset or Subset.ALL, wanted)


def _filtered(dataset: Dataset, path: Path, subset: Subset, classes: list[str]) -> Dataset:
    def counts(label: Label) -> bool:
        of_class = not classes or label.category in classes
        return bool(label.problem) or (of_class and subset.holds(label) and label.azimuth is not None)

    if not (kept := list(filter(counts, dataset.labels))):
        raise SvpError(f"{path}: none of its {len(dataset.labels)} objects is chosen; see --subset and --classes")
    if len(kept) < len(dataset.labels):
        log.info(
            "%s: scoring %d objects (%s; %s)", dataset.name, len(kept), ", ".join(classes) or "every class", subset
        )
    alike = {DONT_CARE, *classes, *(VEHICLES if set(classes) & set(VEHICLES) else ())}
    others = [label for label in dataset.labels if not counts(label) and (not classes or label.category in alike)]
    photos = dataset.photos or list(dict.fromkeys(label.path for label in dataset.labels))
    return replace(dataset, labels=kept, ignored=dataset.ignored + others, photos=photos)
