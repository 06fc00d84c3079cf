"""Which lens took each picture."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from viewpoint.errors import SvpError
from viewpoint.formats.kitti import read_calibration
from viewpoint.formats.labels import Label
from viewpoint.geometry.lens import Lens


def with_lenses(
    labels: Iterable[Label], focal: float | None, calibration: Path | None, pitch: float
) -> Iterator[Label]:
    """`calibration` is a KITTI file, or a folder with one named after each picture, clip or sequence."""
    if calibration and calibration.is_dir():
        return (_calibrated(label, calibration, pitch) for label in labels)
    lens = read_calibration(calibration, pitch) if calibration else Lens(focal or 0, pitch)
    return (replace(label, lens=lens) for label in labels)


def _calibrated(label: Label, folder: Path, pitch: float) -> Label:
    try:
        return replace(label, lens=_own_lens(label.path, folder, pitch))
    except SvpError as error:
        return replace(label, problem=label.problem or str(error))


@lru_cache(16)
def _own_lens(picture: Path, folder: Path, pitch: float) -> Lens:
    for name in (picture.stem, picture.parent.name):
        if (path := folder / f"{name}.txt").is_file():
            return read_calibration(path, pitch)
    raise SvpError(f"{folder} has no calibration named {picture.stem}.txt")
