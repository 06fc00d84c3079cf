"""Which lens took each picture."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from viewpoint.errors import SvpError
from viewpoint.kitti import read_calibration
from viewpoint.lens import Lens

Lenses = Callable[[Path], Lens]


def choose_lenses(focal: float | None, calibration: Path | None, pitch: float | None) -> Lenses | None:
    """`calibration` is a KITTI file, or a folder with one named after each picture, clip or sequence."""
    if focal is not None and calibration:
        raise SvpError("give either --focal or --calib")
    if calibration and calibration.is_dir():
        return lru_cache(16)(lambda picture: read_calibration(_own_file(calibration, picture), pitch or 0))
    if calibration or focal is not None:
        lens = read_calibration(calibration, pitch or 0) if calibration else Lens(focal or 0, pitch or 0)
        return lambda picture: lens
    if pitch is not None:
        raise SvpError("--pitch needs --focal or --calib")
    return None


def _own_file(folder: Path, picture: Path) -> Path:
    for name in (picture.stem, picture.parent.name):
        if (path := folder / f"{name}.txt").is_file():
            return path
    raise SvpError(f"{folder} has no calibration named {picture.stem}.txt")
