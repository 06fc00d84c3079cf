"""A network as ONNX, so that predicting needs no torch."""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import nn

from features.backbones import Backbone
from predict.encoder import CROPS, EMBEDDING, Encoder
from viewpoint.crop import Pixels
from viewpoint.errors import SvpError, cause_of

LEAST_AGREEMENT = 0.97


def export_encoder(backbone: Backbone, crop: Pixels) -> bytes:
    """Export from the CPU, and check on one crop that ONNX Runtime gives what torch does."""
    example = torch.from_numpy(np.stack([crop, crop]))
    with exporting():
        model = to_onnx(backbone, {CROPS: example}, [EMBEDDING])
        encoder = with_int8(model, backbone.int8_layers(linear_layers(model))).SerializeToString()
        exported = Encoder(encoder)(crop)[EMBEDDING]
    check_agreement(exported, backbone(example[:1])[0].numpy())
    return encoder


def check_agreement(exported: np.ndarray, original: np.ndarray) -> None:
    agreement = exported @ original / (np.linalg.norm(exported) * np.linalg.norm(original))
    if not agreement >= LEAST_AGREEMENT:
        raise SvpError(f"this backbone's ONNX export disagrees with torch (cosine {agreement:.3f})")


def to_onnx(network: nn.Module, examples: dict[str, torch.Tensor], outputs: Sequence[str]) -> onnx.ModelProto:
    batch = torch.export.Dim("batch")
    program = torch.onnx.export(
        network,
        tuple(examples.values()),
        input_names=list(examples),
        output_names=outputs,
        dynamic_shapes=[{0: batch}] * len(examples),
        verbose=False,
    )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.initializer):
        part.ClearField("metadata_props")  # stack traces, with this computer's paths in them
    graph.ClearField("value_info")  # the quantiser infers shapes again, and trips over these
    return model


def linear_layers(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    """In the order in which they run."""
    weights = {tensor.name for tensor in model.graph.initializer}
    return [node for node in model.graph.node if node.op_type == "MatMul" and node.input[1] in weights]


def with_int8(model: onnx.ModelProto, layers: Sequence[onnx.NodeProto]) -> onnx.ModelProto:
    if not layers:
        return model
    with tempfile.TemporaryDirectory() as scratch:
        path, names = Path(scratch, "int8.onnx"), [layer.name for layer in layers]
        # Seven-bit weights cannot overflow the sums on processors without VNNI.
        quantize_dynamic(model, path, ["MatMul"], nodes_to_quantize=names, per_channel=True, reduce_range=True)
        return onnx.load(path)


@contextmanager
def exporting() -> Iterator[None]:
    """Hides the advice of the exporter and the quantiser, which is meant for us, not for users."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # the exporter's and the runtime's errors have no narrower base
        raise SvpError(f"this backbone cannot be exported to ONNX: {cause_of(error)}") from error
    finally:
        logging.disable(logging.NOTSET)
