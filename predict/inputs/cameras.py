"""Which camera took each picture."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from predict.jobs.outcomes import Request
from viewpoint.errors import SvpError
from viewpoint.formats.kitti import read_calibration
from viewpoint.formats.records import Failure
from viewpoint.geometry.camera import Camera, Lens


def with_cameras(
    requests: Iterable[Request | Failure], focal: float | None, calibration: Path | None, pitch: float
) -> Iterator[Request | Failure]:
    """`calibration` is a KITTI file, or a folder with one named after each picture, clip or sequence."""
    folder = calibration if calibration and calibration.is_dir() else None
    shared = None if folder else read_calibration(calibration, pitch) if calibration else Lens(focal or 0, pitch)

    def calibrated(request: Request) -> Request | Failure:
        try:
            return replace(request, camera=_camera_in(folder, request.source.path, pitch) if folder else shared)
        except SvpError as error:
            return Failure(request.source, str(error), request.detection)

    return (calibrated(item) if isinstance(item, Request) else item for item in requests)


@lru_cache(16)
def _camera_in(folder: Path, picture: Path, pitch: float) -> Camera:
    for name in (picture.stem, picture.parent.name):
        if (path := folder / f"{name}.txt").is_file():
            return read_calibration(path, pitch)
    raise SvpError(f"{folder} has no calibration named {picture.stem}.txt")
