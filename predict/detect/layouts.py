"""The inputs and outputs of detectors as Ultralytics, RT-DETR's authors and Hugging Face export them."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from predict.detect.candidates import corners
from predict.detect.classes import COCO_CLASSES
from viewpoint.formats.table import read_text
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Pixels

Found = tuple[Floats, Floats, np.ndarray]  # boxes in the input's pixels, scores, and class numbers
USUAL_SIZE = (640, 640)


@dataclass(frozen=True)
class Layout:
    names: list[str]
    size: tuple[int, int]  # of its input: width and height
    stretches: bool  # a picture to that size, where the others pad it
    decode: Callable[[dict[str, np.ndarray], tuple[int, int]], Found]  # from the outputs for one picture, and the size

    def run(self, session: InferenceSession, picture: Pixels) -> Found:
        first, *sizes = session.get_inputs()
        batch = first.shape[0] if isinstance(first.shape[0], int) else 1
        planes = (picture.transpose(2, 0, 1) / np.float32(255)).astype("f2" if "16" in first.type else "f4")
        inputs = {first.name: planes} | {
            size.name: np.array(self.size, "i8" if "64" in size.type else "f4") for size in sizes
        }
        outputs = session.run(None, {name: np.stack([values] * batch) for name, values in inputs.items()})
        named = zip(session.get_outputs(), outputs, strict=True)
        return self.decode({output.name: values[0].astype(np.float32) for output, values in named}, self.size)


def layout_of(session: InferenceSession, path: Path, zoom: int) -> Layout:
    """`zoom` enlarges the input, if the graph leaves its size free. Raises ValueError if the layout is not known."""
    metadata, shape = session.get_modelmeta().custom_metadata_map, session.get_inputs()[0].shape
    outputs = {output.name: output.shape for output in session.get_outputs()}
    if len(shape) != 4 or (isinstance(shape[1], int) and shape[1] != 3):
        raise ValueError(f"its input has the shape {shape}, not (batch, 3, height, width)")
    usual = ast.literal_eval(metadata["imgsz"]) if "imgsz" in metadata else USUAL_SIZE
    height, width = (side if isinstance(side, int) else zoom * usual[axis] for axis, side in enumerate(shape[2:]))
    if {"labels", "boxes", "scores"} <= outputs.keys():
        return Layout(_names(metadata, path), (width, height), True, _rt_detr)
    if {"logits", "pred_boxes"} <= outputs.keys():
        return Layout(_names(metadata, path, outputs["logits"][-1]), (width, height), True, _hugging_face)
    if len(shape := next(iter(outputs.values()))) != 3:
        raise ValueError(f"its output has the shape {shape}, not (batch, values, boxes) or (batch, boxes, values)")
    rows = _Ultralytics(
        len(names := _names(metadata, path)),
        metadata.get("head") == "RTDETRDecoder" or shape[2] == 4 + len(names) != 6,
        metadata.get("end2end") == "True" or "'nms': True" in metadata.get("args", "") or shape[1:] == [300, 6],
        metadata.get("task") == "obb",
        "names" in metadata,
    )
    return Layout(names, (width, height), rows.normalised, rows)


def _names(metadata: dict[str, str], path: Path, count: int | str | None = None) -> list[str]:
    """From the file, or from a line each in NAME.txt beside it, or else COCO's."""
    if "names" in metadata:
        names = ast.literal_eval(metadata["names"])
        return [str(names[number]).lower() for number in range(len(names))]
    if (listed := path.with_suffix(".txt")).is_file():
        return [line.strip().lower() for line in read_text(listed).strip().splitlines()]
    if isinstance(count, int) and count != len(COCO_CLASSES):
        raise ValueError(f"it does not name its {count} classes: list them in {listed.name}")
    return list(COCO_CLASSES)


def _rt_detr(outputs: dict[str, np.ndarray], size: tuple[int, int]) -> Found:
    return outputs["boxes"], outputs["scores"], outputs["labels"]


def _hugging_face(outputs: dict[str, np.ndarray], size: tuple[int, int]) -> Found:
    logits = outputs["logits"]
    return corners(outputs["pred_boxes"]) * (size * 2), (1 + np.tanh(logits.max(axis=1) / 2)) / 2, logits.argmax(axis=1)


@dataclass(frozen=True)
class _Ultralytics:
    """A row is a box and its classes' scores. Masks' weights, keypoints or an angle may follow."""

    class_count: int
    normalised: bool  # its boxes are shares of the picture, as RT-DETR's are
    chosen: bool  # it gives only the best class's score, and that class's number
    turned: bool
    named: bool  # the file itself says how many classes it has

    def __call__(self, outputs: dict[str, np.ndarray], size: tuple[int, int]) -> Found:
        rows = next(iter(outputs.values()))
        if self.chosen:
            scores, numbers = rows[:, 4], rows[:, 5]
        else:
            by_box = len(rows) > rows.shape[1]
            rows = rows if by_box else rows.T
            if by_box and not self.normalised:  # YOLOv5 has a score for any object before those of its classes
                rows = np.c_[rows[:, :4], rows[:, 4:5] * rows[:, 5:]]
            if (count := rows.shape[1] - 4) < self.class_count or (count > self.class_count and not self.named):
                raise ValueError(f"it scores {count} classes, not {self.class_count}: list them in a .txt of its name")
            classes = rows[:, 4 : 4 + self.class_count]
            scores, numbers = classes.max(axis=1), classes.argmax(axis=1)
        boxes = rows[:, :4] * (size * 2 if self.normalised else 1)
        if self.turned:
            cosines, sines = np.abs([np.cos(rows[:, -1:]), np.sin(rows[:, -1:])])
            boxes = np.c_[boxes[:, :2], boxes[:, 2:] * cosines + boxes[:, :1:-1] * sines]
        return boxes if self.chosen and not (self.normalised or self.turned) else corners(boxes), scores, numbers
