"""Which detector looks for a model's objects."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from predict.detect.checkpoints import DETR, exported_detr
from predict.detect.classes import COCO_CLASSES, choose_classes, knows
from predict.detect.dense import DenseDetector
from predict.detect.exact import ExactDetector
from predict.detect.outside import open_onnx
from predict.model import SHIPPED_MODEL, Model, find_model
from viewpoint.errors import SvpError
from viewpoint.geometry.frame import Detection, Frame
from viewpoint.geometry.vehicles import VEHICLE_CLASSES
from viewpoint.running.terminal import log

TRAIN = "`make train ARGS=--detector` adds one"


class Detector(Protocol):
    def __call__(self, frame: Frame, threads: int) -> list[Detection]: ...


@dataclass(frozen=True)
class Several:
    """Each looks for classes of its own."""

    detectors: Sequence[Detector]

    def __call__(self, frame: Frame, threads: int = 1) -> list[Detection]:
        return [found for detector in self.detectors for found in detector(frame, threads)]


def load_detector(
    model: Model,
    source: str | os.PathLike[str] | None = None,
    classes: Sequence[str] = (),
    least_score: float | None = None,
    fine: bool = False,
) -> Detector:
    """`source` is a model file or 'shipped', 'detr', another DETR checkpoint's name or folder, or an .onnx file.

    By default it is the model's own detector, or else the shipped one, with DETR for the classes that it lacks.
    DETR is more accurate than the shipped one, and takes its place wherever it is installed.
    """
    name, usual = os.fspath(source or ""), _objects_of(model)
    if name and name != "shipped" and not name.lower().endswith((".h5", ".hdf5")):
        path = Path(name) if name.lower().endswith(".onnx") else exported_detr(DETR if name.lower() == "detr" else name)
        return open_onnx(path, classes, usual, least_score, fine)
    if not (name or classes or usual):
        raise SvpError(
            f"{model}: it has no detector for its objects; {TRAIN}, or give --boxes, --detector or --classes"
        )
    if not name and model.detector_classes:
        return _own_and_detr(model, classes or usual, least_score, fine)
    owner = Model(find_model(name or SHIPPED_MODEL))
    if not name:
        return _own_and_detr(owner, classes or usual, least_score, fine)
    if not (known := owner.detector_classes):
        raise SvpError(f"{owner}: it has no detector; {TRAIN}")
    return _stored(owner, choose_classes(classes, known, usual), least_score, fine)


def _stored(owner: Model, classes: Collection[str], least_score: float | None, fine: bool) -> Detector:
    kind = ExactDetector if owner.description.estimator == "patches" else DenseDetector
    return kind(owner, classes, least_score, fine)


def _own_and_detr(owner: Model, classes: Sequence[str], least_score: float | None, fine: bool) -> Detector:
    is_shipped, detectors = owner.path == SHIPPED_MODEL, list[Detector]()
    known = [] if is_shipped and find_spec("transformers") else owner.detector_classes
    ours = [name for name in classes if knows(known, name)]
    others = [name for name in classes if name not in ours]
    choose_classes(others, [*known, *COCO_CLASSES])  # a slip of the keyboard must not start a download
    if ours and is_shipped:
        log.info("Detector: the shipped one. The detect extra adds DETR, which is slower and more accurate")
    if ours:
        detectors.append(_stored(owner, choose_classes(ours, known), least_score, fine))
    if others:
        detectors.append(open_onnx(exported_detr(DETR), others, (), least_score, fine))
    return Several(detectors)


def _objects_of(model: Model) -> Sequence[str]:
    """The classes to look for if none are named. There are none for objects that no detector knows."""
    description = model.description
    if model.detector_classes:
        return model.detector_classes
    if all(knows(COCO_CLASSES, name) for name in description.categories):
        return description.categories
    return VEHICLE_CLASSES if all(cad.spec.on_road for cad in description.cads) else ()
