"""A trained detector as one ONNX graph, and its place in the model file."""

import json
import zlib
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from features.detector.network import STRIDES, Network
from predict.detect.candidates import PICTURE
from predict.exporting import exporting, to_onnx
from predict.model import FORMAT
from viewpoint.running.atomic import atomic_path

SMALLEST_HALVED = 1000  # weights in a layer


class _Exported(nn.Module):
    """From an (H, W, 3) picture to each cell's box, score and class probabilities."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = deepcopy(network).cpu().to(memory_format=torch.contiguous_format)

    def forward(self, picture: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        cells = self.network(picture.permute(2, 0, 1)[None].float())
        return cells.boxes[0], cells.object_logits[0].sigmoid(), cells.class_logits[0].softmax(1)


def export_detector(network: Network) -> bytes:
    sides = {axis: STRIDES[-1] * torch.export.Dim(f"strides{axis}", min=2, max=1024) for axis in (0, 1)}
    example = {PICTURE: torch.zeros(5 * STRIDES[-1], 7 * STRIDES[-1], 3, dtype=torch.uint8)}
    with exporting("the detector"):
        model = to_onnx(_Exported(network).eval(), example, ["boxes", "scores", "classes"], sides)
    _halve_weights(model.graph)
    return model.SerializeToString()


def store_detector(path: Path, detector: bytes, classes: Sequence[str], recipe: dict) -> None:
    """The rest is copied to a new file, as HDF5 would not give back the room of an earlier detector."""
    with atomic_path(path) as partial, FORMAT.open(path) as old, FORMAT.create(partial) as new:
        with FORMAT.reporting_damage(path):
            new.attrs.update(old.attrs)
            for name in sorted(set(old) - {"detector"}):
                old.copy(name, new)
        stored = new.create_dataset("detector", data=np.frombuffer(detector, np.uint8))
        stored.attrs.update(crc32=zlib.crc32(detector), classes=json.dumps(classes), recipe=json.dumps(recipe))


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Stored in 16 bits. ONNX Runtime widens them once, as it loads the graph."""
    for stored in graph.initializer:
        if (weights := numpy_helper.to_array(stored)).dtype == np.float32 and weights.size >= SMALLEST_HALVED:
            graph.node.insert(0, helper.make_node("Cast", [f"{stored.name}.half"], [stored.name], to=stored.data_type))
            stored.CopyFrom(numpy_helper.from_array(weights.astype(np.float16), f"{stored.name}.half"))
