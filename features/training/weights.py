"""A trained network to ONNX and back. The encoder is the only copy of the weights, so a model file stays small."""

import json

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from features.backbones.fused import quantise
from features.cache import digest
from features.export import check_agreement, to_fused_onnx
from features.synthesis.samples import Sample
from features.training.network import Network
from predict.encoder import ASPECTS, CROPS, EMBEDDING, Encoder
from predict.exporting import exporting

# The metadata entry that gives each torch parameter's initialiser, and whether that is transposed.
WEIGHTS = "svp-weights"
SMALLEST_HALVED = 4096


class _Exported(nn.Module):
    def __init__(self, network: Network, names: list[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, crops: torch.Tensor, aspects: torch.Tensor) -> list[torch.Tensor]:
        outputs = self.network(crops, aspects)
        return [outputs[name] for name in self.names]


def export_network(network: Network, sample: Sample) -> bytes:
    """From the CPU, checked on one sample."""
    examples = {CROPS: torch.from_numpy(np.stack([sample.crop] * 2)), ASPECTS: torch.full((2,), float(sample.aspect))}
    original = network.cpu().requires_grad_(False)(*examples.values())
    names = [name for name in original if name != "places"]
    with exporting("this backbone"):
        model = to_fused_onnx(_Exported(network, names).eval(), examples, names)
        places = _place_parameters(model, network)
        _halve_floats(model)
        helper.set_model_props(model, {WEIGHTS: json.dumps(places)})
        [exported] = Encoder(encoder := model.SerializeToString(), True)([sample.crop], [sample.aspect])
    check_agreement(exported[EMBEDDING], original[EMBEDDING][0, 0].numpy())
    return encoder


def stored_parameters(encoder: bytes) -> dict[str, torch.Tensor]:
    """Empty for an encoder that was not trained."""
    model = onnx.load_from_string(encoder)
    places = json.loads({entry.key: entry.value for entry in model.metadata_props}.get(WEIGHTS, "{}"))
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}

    def read(name: str) -> np.ndarray:
        if f"{name}_quantized" in tensors:
            return (read(f"{name}_quantized") - read(f"{name}_zero_point")) * read(f"{name}_scale")
        if stored := tensors.get(f"{name}_half") or tensors.get(name):
            return numpy_helper.to_array(stored).astype(np.float32)
        if name.endswith("_Transposed"):
            raise KeyError(name)
        return read(f"{name}_Transposed").T  # stored files may have the weights of Gemm nodes so

    return {
        name: torch.from_numpy(read(stored).T if turned else read(stored)) for name, (stored, turned) in places.items()
    }


def _place_parameters(model: onnx.ModelProto, network: Network) -> dict[str, tuple[str, bool]]:
    """The exporter renames some and folds others away, so they are found by value, and the missing ones added."""

    def key(values: np.ndarray) -> tuple[tuple[int, ...], str]:
        return values.shape, digest(values.tobytes())

    def add(name: str, values: np.ndarray) -> None:
        model.graph.initializer.append(numpy_helper.from_array(values, name))

    stored = {key(numpy_helper.to_array(tensor)): tensor.name for tensor in model.graph.initializer}
    places = {}
    for name, parameter in network.named_parameters():
        values = parameter.numpy()
        turned = values.ndim == 2 and key(values) not in stored and key(values.T) in stored
        found = stored.get(key(values.T if turned else values))
        if found is None and values.ndim == 2 and (whole := stored.get(key(quantise(parameter)[0].numpy()))):
            _rename(model, whole, f"{name}_quantized")
            add(f"{name}_scale", quantise(parameter)[1].numpy())
            add(f"{name}_zero_point", np.zeros((), np.int8))
            found, turned = name, True
        elif found is None:
            add(found := f"spare.{name}", values)
        places[name] = found, turned
    return places


def _rename(model: onnx.ModelProto, old: str, new: str) -> None:
    next(tensor for tensor in model.graph.initializer if tensor.name == old).name = new
    for node in model.graph.node:
        node.input[:] = [new if name == old else name for name in node.input]


def _halve_floats(model: onnx.ModelProto) -> None:
    """Store large float weights in half precision. The runtime widens them once, as it loads."""
    for tensor in model.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size >= SMALLEST_HALVED and np.abs(values).max() < 6e4:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}_half"))
            model.graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
