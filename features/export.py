"""A backbone or a trained network as an ONNX encoder, and a trained one's weights back from it."""

import copy
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from features.backbones import Backbone
from features.backbones.dinov2 import Dinov2
from features.backbones.quantised import QuantisedBlock, Ranges
from predict.encoder import ASPECTS, CROPS, EMBEDDING, Encoder
from predict.exporting import exporting, to_onnx
from viewpoint.errors import SvpError
from viewpoint.geometry.crop import Pixels

LEAST_AGREEMENT = 0.97
CLIPPED = 0.1  # the share of crops whose extremes int8 may clip, for a finer step
SMALLEST_HALVED = 4096


def export_encoder(network: nn.Module, crops: Sequence[Pixels], aspects: Sequence[float]) -> bytes:
    """The examples set the ranges of int8 inputs, and check that ONNX Runtime gives what torch does."""
    trained = not isinstance(network, Backbone)
    inputs = {CROPS: torch.from_numpy(np.stack(crops))} | ({ASPECTS: torch.tensor(aspects).float()} if trained else {})
    shared = {id(tensor): tensor for tensor in network.cpu().requires_grad_(False).parameters()}
    network = copy.deepcopy(network, shared)
    outputs = quantise(network, list(inputs.values()))
    outputs = outputs if trained else {EMBEDDING: outputs[:, None]}
    with exporting("this backbone"):
        model = to_onnx(network.eval(), inputs, list(outputs), {0: torch.export.Dim("batch")}, keep_weights=trained)
        if trained:
            _store_weights(model, network)
        exported = Encoder(encoder := model.SerializeToString(), trained)(crops, aspects)
    embeddings = torch.from_numpy(np.stack([features[EMBEDDING] for features in exported]))
    if not (agreement := torch.cosine_similarity(embeddings, outputs[EMBEDDING][:, 0]).mean()) >= LEAST_AGREEMENT:
        raise SvpError(f"this backbone's ONNX export disagrees with torch (cosine {agreement:.3f})")
    return encoder


def stored_weights(encoder: bytes) -> dict[str, torch.Tensor]:
    """A trained network's, by their names in torch. The encoder is their only copy, so a model file stays small."""
    model = onnx.load_from_string(encoder)
    stored = [*model.graph.initializer, *(t for part in model.training_info for t in part.initialization.initializer)]
    arrays = {t.name.removesuffix("_half"): torch.tensor(numpy_helper.to_array(t)).float() for t in stored}
    for name in (quantised := [name.removesuffix("_quantized") for name in arrays if name.endswith("_quantized")]):
        arrays[name] = (arrays[f"{name}_quantized"] - arrays.get(f"{name}_zero_point", 0)) * arrays[f"{name}_scale"]
    if not (listed := [entry.value for entry in model.metadata_props if entry.key == "svp-weights"]):
        return arrays | {name: arrays[name].T for name in quantised}
    weights = {}  # format version 1 lists each one's initialiser, and whether that is transposed
    for name, (initialiser, transposed) in json.loads(listed[0]).items():
        values = arrays[initialiser] if initialiser in arrays else arrays[f"{initialiser}_Transposed"].T
        name = name.replace("tops.", "heads.").replace(".places.", ".patches.")
        weights[name] = values.T if transposed else values
    return weights


def quantise(network: nn.Module, inputs: Sequence[torch.Tensor]) -> Any:
    """Put any DINOv2 in it in int8. Returns what the network gave before that."""
    transformers, ranges = [part for part in network.modules() if isinstance(part, Dinov2)], Ranges()

    def measure(layer: nn.Module, arguments: tuple[torch.Tensor]) -> None:
        least, greatest = arguments[0].flatten(1).aminmax(dim=1)
        ranges[layer] = min(least.quantile(CLIPPED).item(), 0), max(greatest.quantile(1 - CLIPPED).item(), 1e-6)

    for layer in (layer for transformer in transformers for layer in transformer.int8_layers()):
        layer.register_forward_pre_hook(measure)
    outputs = network(*inputs)
    for transformer in transformers:
        transformer.net.blocks = nn.Sequential(*(QuantisedBlock(block, ranges) for block in transformer.net.blocks))
    return outputs


def _store_weights(model: onnx.ModelProto, network: nn.Module) -> None:
    """Add those that only training needs, and halve the large ones, which the runtime widens as it loads."""
    used, spare = {tensor.name for tensor in model.graph.initializer}, model.training_info.add().initialization
    for name, values in network.state_dict().items():
        if name not in used:
            values = values.half() if values.numel() >= SMALLEST_HALVED else values
            spare.initializer.append(numpy_helper.from_array(values.numpy(), name))
    for tensor in model.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size >= SMALLEST_HALVED and np.abs(values).max() < 6e4:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}_half"))
            model.graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
