"""A network as ONNX, so that predicting needs no torch."""

import copy
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import onnx
import torch
from torch import nn

from features.backbones import Backbone
from features.backbones.dinov2 import Dinov2
from predict.encoder import CROPS, EMBEDDING, Encoder
from viewpoint.crop import Pixels
from viewpoint.errors import SvpError, cause_of

LEAST_AGREEMENT = 0.97


def export_encoder(backbone: Backbone, crop: Pixels) -> bytes:
    """Export from the CPU, and check on one crop that ONNX Runtime gives what torch does."""
    example = torch.from_numpy(np.stack([crop, crop]))
    with exporting():
        encoder = to_onnx(backbone, {CROPS: example}, [EMBEDDING]).SerializeToString()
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
        _fused(network),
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
    graph.ClearField("value_info")
    return model


def _fused(network: nn.Module) -> nn.Module:
    """A copy, with the same tensors, in which each part that has a faster form for ONNX Runtime has taken it."""
    fused = copy.deepcopy(network, {id(tensor): tensor for tensor in network.parameters()})
    for part in list(fused.modules()):
        if isinstance(part, Dinov2):
            part.fuse()
    return fused.eval()


@contextmanager
def exporting() -> Iterator[None]:
    """Hides the advice of the exporter, which is meant for us, not for users."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # the exporter's and the runtime's errors have no narrower base
        raise SvpError(f"this backbone cannot be exported to ONNX: {cause_of(error)}") from error
    finally:
        logging.disable(logging.NOTSET)
