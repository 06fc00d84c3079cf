"""DETR in int8, through ONNX Runtime. It is downloaded and exported on first use, and needs no torch after that."""

import hashlib
import json
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from filelock import FileLock

from predict.photo import Photo
from predict.runtime import ByThreads, open_session
from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.labels import VEHICLES
from viewpoint.geometry.boxes import SMALLEST_SIDE, Box, overlaps
from viewpoint.running.atomic import atomic_path
from viewpoint.running.terminal import log

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
# Raise this when the export changes, so that cached ones are made again.
EXPORT_VERSION = 1
PICTURE, CLASSES = "picture", "svp-classes"
# Photos are scaled to about so many pixels, in multiples of the network's stride.
PIXELS, FINE_PIXELS, STRIDE, MOST_STRIDES = 270_000, 1_000_000, 32, 64
LEAST_SCORE = 0.8
# Most boxes that are under so many of those pixels across are false.
SMALLEST_FOUND = 15
# Boxes that overlap more than this are one object.
SAME_OBJECT = 0.7


class Detection(NamedTuple):
    box: Box
    category: str
    score: float


class Detector:
    """Safe to share between threads."""

    def __init__(
        self, path: Path, classes: Sequence[str] = (), least_score: float | None = None, fine: bool = False
    ) -> None:
        self._least_score, self._pixels = least_score or LEAST_SCORE, FINE_PIXELS if fine else PIXELS
        self._session = ByThreads(lambda threads: open_session(path.read_bytes(), threads))
        try:
            self._names: list[str] = json.loads(self._session(1).get_modelmeta().custom_metadata_map[CLASSES])
        except Exception as error:  # ONNX Runtime's errors have no narrower base
            raise SvpError(f"{path}: not a detector that SVP exported: {cause_of(error)}") from error
        wanted = {name.lower() for name in classes} or set(VEHICLES) & set(self._names) or set(self._names)
        if unknown := wanted - set(self._names):
            known = ", ".join(sorted(set(self._names) - {"n/a"}))
            raise SvpError(f"the detector has no class '{min(unknown)}'; it has {known}")
        self._columns = [column for column, name in enumerate(self._names) if name in wanted]

    @classmethod
    def load(
        cls,
        source: str | os.PathLike[str] | None = None,
        classes: Sequence[str] = (),
        least_score: float | None = None,
        fine: bool = False,
    ) -> "Detector":
        """`source` is a DETR checkpoint's name on Hugging Face, its folder, or an exported .onnx file.

        A `fine` detector finds objects half the size, in four times as long.
        """
        name = os.fspath(source or DEFAULT_DETECTOR)
        return cls(Path(name) if name.lower().endswith(".onnx") else _exported(name), classes, least_score, fine)

    def detect(self, photo: Photo, threads: int = 1) -> list[Detection]:
        """The objects, likeliest first."""
        width, height = photo.size
        scale = math.sqrt(self._pixels / (width * height))
        size = [min(max(round(side * scale / STRIDE), 2), MOST_STRIDES) * STRIDE for side in photo.size]
        reduced = photo.picture.reduce(max(int(photo.picture.width / size[0] / 2), 1)).convert("RGB")
        method = cv2.INTER_AREA if reduced.width > 1.5 * size[0] else cv2.INTER_LINEAR
        picture = cv2.resize(np.asarray(reduced), size, interpolation=method)
        chances, boxes = self._session(threads).run(None, {PICTURE: picture})
        # Summed over the classes, as a van is half a car and half a truck to it.
        chances, corners = (
            chances[:, self._columns],
            np.c_[boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2],
        )
        scores, found = chances.sum(axis=1).clip(max=1), list[Detection]()
        for row in np.argsort(-scores)[: np.count_nonzero(scores >= self._least_score)]:
            box = Box(*(round(edge, 1) for edge in (corners[row].clip(0, 1) * (photo.size * 2)).tolist()))
            repeated = (overlaps(box, [other.box for other in found]) > SAME_OBJECT).any()
            if not repeated and min(box.width, box.height) >= max(SMALLEST_FOUND / scale, SMALLEST_SIDE):
                found.append(Detection(box, self._names[self._columns[chances[row].argmax()]], float(scores[row])))
        return found


def _exported(name: str) -> Path:
    import platformdirs

    stamps = sorted((str(path.resolve()), path.stat().st_mtime_ns) for path in Path(name).glob("*"))
    key = hashlib.sha256(json.dumps([EXPORT_VERSION, stamps or name]).encode()).hexdigest()[:12]
    path = platformdirs.user_cache_path("svp", ensure_exists=True) / f"{Path(name).name}-{key}.onnx"
    with FileLock(path.with_suffix(".lock")):  # runs that start together wait for one export
        if not path.exists():
            log.info("Preparing the detector, once, as %s", path)
            from predict.detect.export import export_detector

            with atomic_path(path) as partial:
                partial.write_bytes(export_detector(name))
    return path
