"""Which camera took each picture."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from predict.jobs.outcomes import Request
from viewpoint.errors import SvpError
from viewpoint.formats.camera_file import read_camera
from viewpoint.formats.kitti import read_calibration
from viewpoint.formats.records import Failure
from viewpoint.geometry.camera import Camera, Lens


@dataclass(frozen=True)
class Mounting:
    """What the user says of how a camera stands. It overrules the camera's file."""

    pitch: float | None = None
    roll: float | None = None
    height: float | None = None

    def of(self, camera: Camera) -> Camera:
        return replace(camera, **{name: value for name, value in vars(self).items() if value is not None})


def with_cameras(
    requests: Iterable[Request | Failure],
    file: Path | None,
    focal: float | None,
    kitti: Path | None,
    mounting: Mounting,
) -> Iterator[Request | Failure]:
    """From one of the three. `kitti` is a calibration, or a folder with one named after each picture or clip."""
    folder, shared = kitti if kitti and kitti.is_dir() else None, None
    if not folder:
        shared = mounting.of(read_camera(file) if file else read_calibration(kitti) if kitti else Lens(focal or 0))

    def calibrated(request: Request) -> Request | Failure:
        try:
            return replace(request, camera=mounting.of(_camera_in(folder, request.source.path)) if folder else shared)
        except SvpError as error:
            return Failure(request.source, str(error), request.detection)

    return (calibrated(item) if isinstance(item, Request) else item for item in requests)


@lru_cache(16)
def _camera_in(folder: Path, picture: Path) -> Camera:
    for name in (picture.stem, picture.parent.name):
        if (path := folder / f"{name}.txt").is_file():
            return read_calibration(path)
    raise SvpError(f"{folder} has no calibration named {picture.stem}.txt")
