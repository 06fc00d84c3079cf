"""KITTI's object and tracking benchmarks."""

from dataclasses import replace
from pathlib import Path

from evaluation.readers.dataset import Dataset
from viewpoint.formats.box_files import read_box_files
from viewpoint.formats.kitti import FOLDERS


def find_labels(path: Path) -> Path | None:
    """From the download's root, its `training` folder, its label folder, or one label file."""
    if (path / "labels.csv").exists():
        return None
    if {path.resolve().name, path.resolve().parent.name} & set(FOLDERS):
        return path
    return next(filter(Path.is_dir, (parent / name for parent in (path, path / "training") for name in FOLDERS)), None)


def read(labels: Path) -> Dataset:
    folder = next(path for path in (labels.resolve(), labels.resolve().parent, labels) if path.name in FOLDERS)
    name, calibrations = "KITTI tracking" if folder.name == "label_02" else "KITTI", folder.with_name("calib")
    dataset = Dataset.of(name, read_box_files(labels).objects)
    return replace(dataset, camera=calibrations if calibrations.is_dir() else None, is_kitti=True)
