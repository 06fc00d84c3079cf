"""A transformer block as ONNX Runtime's own fused int8 operators. It can only be exported, not run by torch."""

from typing import Any

import torch
from torch import nn

# Seven-bit weights cannot overflow the sums on processors without VNNI.
LARGEST_WEIGHT = 63


def quantise(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A linear layer's (out, in) weights as (in, out) whole numbers, and each output's scale."""
    scale = weight.abs().amax(dim=1).clamp(min=1e-12) / LARGEST_WEIGHT
    return (weight.T / scale).round().to(torch.int8).contiguous(), scale


class FusedBlock(nn.Module):
    def __init__(self, block: Any, float_fc1: bool = False) -> None:
        super().__init__()
        self.norm1, self.norm2, self.heads = block.norm1, block.norm2, block.attn.num_heads
        self.qkv, self.proj = _Linear(block.attn.qkv), _Linear(block.attn.proj, block.ls1.gamma)
        self.fc1, self.fc2 = _Linear(block.mlp.fc1, in_float=float_fc1), _Linear(block.mlp.fc2, block.ls2.gamma)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        parts = self.qkv(self.norm1(tokens)).chunk(3, dim=2)
        tokens = tokens + self.proj(_operator("MultiHeadAttention", parts, tokens.shape, num_heads=self.heads))
        hidden = self.fc1(self.norm2(tokens))
        return tokens + self.fc2(_operator("Gelu", [hidden], hidden.shape))


class _Linear(nn.Module):
    """With the gain that follows it folded in."""

    def __init__(self, layer: nn.Linear, gain: torch.Tensor | float = 1, in_float: bool = False) -> None:
        super().__init__()
        weight, scale = (layer.weight.T.contiguous(), torch.ones(())) if in_float else quantise(layer.weight)
        self.weight, self.scale, self.bias = map(nn.Buffer, (weight, scale * gain, layer.bias * gain))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if self.weight.is_floating_point():
            return values @ self.weight * self.scale + self.bias
        inputs = values, self.weight, self.scale, None, self.bias
        return _operator("DynamicQuantizeMatMul", inputs, (*values.shape[:2], len(self.bias)))


def _operator(name: str, inputs: Any, shape: Any, **attributes: Any) -> torch.Tensor:
    return torch.onnx.ops.symbolic(
        f"com.microsoft::{name}", inputs, attributes, dtype=torch.float32, shape=shape, version=1
    )
