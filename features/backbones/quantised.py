"""A transformer block in int8, for export alone: torch cannot run it.

The scales are fixed, so a batch's crops never affect them. A CPU fuses the Q/DQ pairs; CUDA runs them in float.
"""

from typing import Any

import torch
from torch import nn

# Seven-bit weights cannot overflow the sums on processors without VNNI.
LARGEST_WEIGHT = 63
# Weights that were never rounded lie a quarter of a step from the grid, on average.
NEAR_THE_GRID = 0.245

Ranges = dict[nn.Module, tuple[float, float]]  # the least and the greatest input of each layer to be quantised


def quantise(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A linear layer's (out, in) weights as (in, out) whole numbers, and each output's scale."""
    scale = weight.abs().amax(dim=1).clamp(min=1e-12) / LARGEST_WEIGHT
    steps = weight.T / scale
    # Fine-tuning moves a file's weights by a fraction of a step. Only stochastic rounding keeps that, on average.
    if (steps - steps.round()).abs().mean() < NEAR_THE_GRID:
        steps = steps + 0.999 * (torch.rand(steps.shape, generator=torch.Generator().manual_seed(0)) - 0.5)
    return steps.round().to(torch.int8).contiguous(), scale


class QuantisedBlock(nn.Module):
    """It takes over a timm block's parts, under their names."""

    def __init__(self, block: Any, ranges: Ranges) -> None:
        super().__init__()
        self.norm1, self.attn, self.ls1 = block.norm1, block.attn, block.ls1
        self.norm2, self.mlp, self.ls2 = block.norm2, block.mlp, block.ls2
        self.attn.qkv, self.attn.proj = _Linear(self.attn.qkv, ranges), _Linear(self.attn.proj, ranges, self.ls1.gamma)
        self.mlp.fc1, self.mlp.fc2 = _Linear(self.mlp.fc1, ranges), _Linear(self.mlp.fc2, ranges, self.ls2.gamma)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        attn, mlp = self.attn, self.mlp
        parts = attn.qkv(self.norm1(tokens)).chunk(3, dim=2)
        mixed = _operator("com.microsoft::MultiHeadAttention", [*parts, attn.qkv.offset], num_heads=attn.num_heads)
        tokens = tokens + (attn.proj(mixed) + attn.proj.offset)
        hidden = _operator("com.microsoft::FastGelu", [mlp.fc1(self.norm2(tokens)), mlp.fc1.offset])
        return tokens + (mlp.fc2(hidden) + mlp.fc2.offset)


class _Linear(nn.Module):
    """With the gain that follows it folded in. The next operator adds `offset`. Without a range it stays in float."""

    def __init__(self, layer: nn.Linear, ranges: Ranges, gain: torch.Tensor | float = 1) -> None:
        super().__init__()
        self.bias, self.offset, self.in_float = layer.bias, nn.Buffer(layer.bias * gain), layer not in ranges
        if self.in_float:
            self.weight, self.gained = layer.weight, nn.Buffer((layer.weight.T * gain).contiguous())
            return
        least, greatest = ranges[layer]
        step = (greatest - least) / 255
        self.input_scale = nn.Buffer(torch.tensor(step))
        self.input_zero = nn.Buffer(torch.tensor(round(-least / step), dtype=torch.uint8))
        self.weight_quantized, self.weight_scale = map(nn.Buffer, quantise(layer.weight))
        self.gained = nn.Buffer(self.weight_scale * gain)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if self.in_float:
            return values @ self.gained
        whole = _operator("QuantizeLinear", [values, self.input_scale, self.input_zero], torch.uint8)
        values = _operator("DequantizeLinear", [whole, self.input_scale, self.input_zero])
        return values @ _operator("DequantizeLinear", [self.weight_quantized, self.gained], axis=1)


def _operator(name: str, inputs: list[torch.Tensor], dtype: torch.dtype = torch.float32, **attributes: Any) -> Any:
    """One whose output has the shape of its first input."""
    version = 1 if "::" in name else None
    return torch.onnx.ops.symbolic(name, inputs, attributes, dtype=dtype, shape=inputs[0].shape, version=version)
