"""A backbone as an ONNX encoder."""

import copy
from collections.abc import Sequence

import numpy as np
import onnx
import torch
from torch import nn

from features.backbones import Backbone
from features.backbones.dinov2 import Dinov2
from predict.encoder import CROPS, EMBEDDING, Encoder
from predict.exporting import exporting, to_onnx
from viewpoint.errors import SvpError
from viewpoint.geometry.crop import Pixels

LEAST_AGREEMENT = 0.95


def export_encoder(backbone: Backbone, crop: Pixels) -> bytes:
    """Export from the CPU, and check on one crop that ONNX Runtime gives what torch does."""
    example = torch.from_numpy(np.stack([crop, crop]))
    with exporting("this backbone"):
        encoder = to_fused_onnx(backbone, {CROPS: example}, [EMBEDDING]).SerializeToString()
        exported = Encoder(encoder, False)([crop], [1])[0][EMBEDDING]
    check_agreement(exported, backbone(example[:1])[0].numpy())
    return encoder


def check_agreement(exported: np.ndarray, original: np.ndarray) -> None:
    agreement = exported @ original / (np.linalg.norm(exported) * np.linalg.norm(original))
    if not agreement >= LEAST_AGREEMENT:
        raise SvpError(f"this backbone's ONNX export disagrees with torch (cosine {agreement:.3f})")


def to_fused_onnx(network: nn.Module, examples: dict[str, torch.Tensor], outputs: Sequence[str]) -> onnx.ModelProto:
    """For batches of any size, with each part that has a faster form for ONNX Runtime in that form."""
    fused = copy.deepcopy(network, {id(tensor): tensor for tensor in network.parameters()})
    for part in list(fused.modules()):
        if isinstance(part, Dinov2):
            part.fuse()
    return to_onnx(fused.eval(), examples, outputs, {0: torch.export.Dim("batch")})
