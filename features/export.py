"""A backbone as ONNX, so that predicting needs no torch."""

import logging
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic

from features.backbones import Backbone
from predict.encoder import INPUT, OUTPUT, Encoder
from viewpoint.crop import Pixels
from viewpoint.errors import SvpError, cause_of

LEAST_AGREEMENT = 0.97


def export_encoder(backbone: Backbone, crop: Pixels) -> bytes:
    """Export from the CPU, and check on one crop that ONNX Runtime gives what torch does."""
    example = torch.from_numpy(np.stack([crop, crop]))
    try:
        with _quiet():
            encoder = _to_onnx(backbone, example)
        exported = Encoder(encoder)(crop)
    except Exception as error:  # the exporter's and the runtime's errors have no narrower base
        raise SvpError(f"this backbone cannot be exported to ONNX: {cause_of(error)}") from error
    if not (agreement := exported @ backbone(example[:1])[0].numpy()) >= LEAST_AGREEMENT:
        raise SvpError(f"this backbone's ONNX export disagrees with torch (cosine {agreement:.3f})")
    return encoder


def _to_onnx(backbone: Backbone, example: torch.Tensor) -> bytes:
    program = torch.onnx.export(
        backbone, (example,), input_names=[INPUT], output_names=[OUTPUT], dynamic_shapes=({0: "batch"},), verbose=False
    )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with this computer's paths in them
    if backbone.int8_from is None:
        return model.SerializeToString()
    model.graph.ClearField("value_info")  # the quantiser infers shapes again, and trips over these
    weights = {tensor.name for tensor in model.graph.initializer}
    linear = [node.name for node in model.graph.node if node.op_type == "MatMul" and node.input[1] in weights]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "int8.onnx")
        # Seven-bit weights cannot overflow the sums on processors without VNNI.
        quantize_dynamic(
            model,
            path,
            op_types_to_quantize=["MatMul"],
            nodes_to_exclude=linear[: backbone.int8_from],
            per_channel=True,
            reduce_range=True,
        )
        return path.read_bytes()


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantiser give advice that is meant for us, not for users."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
