"""A torch network as ONNX, so that running it needs no torch. Encoders and detectors both go through this."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import onnx
import torch
from torch import nn

from viewpoint.errors import SvpError, cause_of

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def to_onnx(
    network: nn.Module,
    examples: dict[str, torch.Tensor],
    outputs: Sequence[str],
    free_axes: dict[int, Any],
    keep_weights: bool = False,
) -> onnx.ModelProto:
    """`keep_weights` leaves each weight as it is and under its name, instead of folding it into others."""
    program = torch.onnx.export(
        network,
        tuple(examples.values()),
        input_names=list(examples),
        output_names=outputs,
        dynamic_shapes=[free_axes] * len(examples),
        verbose=False,
        optimize=False,
    )
    assert program is not None
    inputs, initialisers = program.model.graph.inputs, program.model.graph.initializers
    if keep_weights:  # the optimiser leaves inputs alone
        inputs.extend(initialisers[name] for name in network.state_dict() if name in initialisers)
    program.optimize()
    del inputs[len(examples) :]
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.initializer):
        part.ClearField("metadata_props")  # stack traces, with this computer's paths in them
    graph.ClearField("value_info")  # the quantiser infers shapes again, and trips over these
    return model


@contextmanager
def exporting(name: str) -> Iterator[None]:
    """Hides the advice of the exporter and the quantiser, which is meant for us, not for users."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # the exporter's and the runtime's errors have no narrower base
        raise SvpError(f"{name} cannot be exported to ONNX: {cause_of(error)}") from error
    finally:
        logging.disable(logging.NOTSET)
