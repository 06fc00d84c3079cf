"""A DETR checkpoint as one int8 ONNX file."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import torch
import transformers
from onnxruntime import quantization
from torch import nn

from predict.detect.candidates import CLASSES, PICTURE
from predict.detect.detr import MOST_STRIDES, STRIDE
from predict.exporting import IMAGENET_MEAN, IMAGENET_STD, exporting, to_onnx
from viewpoint.errors import SvpError, cause_of
from viewpoint.geometry.crop import Pixels

CALIBRATION_PICTURES, CALIBRATION_SIZE = 8, (384, 288)


class _Exported(nn.Module):
    """From an (H, W, 3) picture to each query's probabilities and box, without the masks that a batch would need."""

    def __init__(self, detr: Any) -> None:
        super().__init__()
        self.detr = detr
        self.mean, self.std = map(nn.Buffer, 255 * torch.tensor([IMAGENET_MEAN, IMAGENET_STD]).view(2, 3, 1, 1))

    def forward(self, picture: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        model, pixels = self.detr.model, (picture.permute(2, 0, 1)[None].float() - self.mean) / self.std
        grid = model.input_projection(model.backbone(pixels, torch.ones_like(pixels[:, 0]))[-1][0])
        positions = model.position_embedding(shape=grid.shape, device=grid.device, dtype=grid.dtype)
        tokens, positions = (part.flatten(2).transpose(1, 2) for part in (grid, positions))
        queries = model.query_position_embeddings.weight[None]
        [answers] = model.decoder(
            inputs_embeds=torch.zeros_like(queries),
            spatial_position_embeddings=positions,
            object_queries_position_embeddings=queries,
            encoder_hidden_states=model.encoder(inputs_embeds=tokens, spatial_position_embeddings=positions)[0],
        )[0]
        return self.detr.class_labels_classifier(answers).softmax(1), self.detr.bbox_predictor(answers).sigmoid()


def export_detector(name: str, downloads: Path | None = None) -> bytes:
    detr = _download(name, downloads)
    _fold_normalisation(detr.model.backbone)
    sides = {axis: STRIDE * torch.export.Dim(f"strides{axis}", min=2, max=MOST_STRIDES) for axis in (0, 1)}
    with exporting(name), tempfile.TemporaryDirectory() as scratch:
        example = {PICTURE: torch.from_numpy(next(_synthetic_pictures()))}
        model = to_onnx(_Exported(detr).eval(), example, ["probabilities", "boxes"], sides)
        # Seven-bit weights cannot overflow the sums on processors without VNNI.
        options: dict[str, Any] = {"per_channel": True, "reduce_range": True}
        *convolutions, projection = (node.name for node in model.graph.node if node.op_type == "Conv")
        names = [node.name for node in model.graph.node]
        resnet = names[names.index(convolutions[0]) : names.index(projection) + 1]
        quantization.quantize_static(
            model,
            path := Path(scratch, "int8.onnx"),
            _Pictures(),
            quantization.QuantFormat.QOperator,
            ["Conv", "Add", "Relu", "MaxPool"],
            nodes_to_quantize=resnet,
            activation_type=quantization.QuantType.QUInt8,
            **options,
        )
        inner = [node.name for node in model.graph.node if node.op_type == "MatMul"]
        quantization.quantize_dynamic(onnx.load(path), path, ["MatMul"], nodes_to_quantize=inner, **options)
        model = onnx.load(path)
    classes = [label.lower() for _, label in sorted(detr.config.id2label.items())]
    onnx.helper.set_model_props(model, {CLASSES: json.dumps(classes)})
    return model.SerializeToString()


def _download(name: str, folder: Path | None) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, cache_dir=folder, trust_remote_code=False)
        if config.model_type != "detr":
            raise ValueError(f"it is a {config.model_type} model")
        detr = transformers.DetrForObjectDetection.from_pretrained(name, cache_dir=folder, attn_implementation="eager")
    except Exception as error:  # the hub's client and the loaders each have their own kinds
        raise SvpError(f"{name}: cannot be loaded as a DETR detector: {cause_of(error)}") from error
    return detr.eval().requires_grad_(False)


def _fold_normalisation(resnet: nn.Module) -> None:
    """Into the convolution before each, so that the two are quantised as one."""
    for parent in list(resnet.modules()):
        for (_, layer), (name, following) in zip(parts := list(parent.named_children()), parts[1:], strict=False):
            if isinstance(layer, nn.Conv2d) and hasattr(norm := following, "running_var"):
                statistics: Any = norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
                layer.weight, layer.bias = nn.utils.fuse_conv_bn_weights(layer.weight, layer.bias, *statistics)
                setattr(parent, name, nn.Identity())


class _Pictures(quantization.CalibrationDataReader):
    def __init__(self) -> None:
        self._pictures = ({PICTURE: picture} for picture in _synthetic_pictures())

    def get_next(self) -> Any:
        return next(self._pictures, None)


def _synthetic_pictures() -> Iterator[Pixels]:
    """Heaps of shapes of all sizes. They have the edges and contrast of photos, which is what int8's ranges need."""
    rng, (width, height) = np.random.default_rng(0), CALIBRATION_SIZE
    for _ in range(CALIBRATION_PICTURES):
        picture = np.full((height, width, 3), 128, np.uint8)
        for side in np.sort(3 / rng.uniform(0.01, 1, 600))[::-1]:
            shape = rng.uniform(0, CALIBRATION_SIZE), side * rng.uniform(0.2, 2, 2), rng.choice([0, rng.uniform(0, 90)])
            colour = (rng.uniform(0, 255) + rng.normal(0, 30, 3)).clip(0, 255).tolist()
            if rng.random() < 0.5:
                cv2.ellipse(picture, shape, colour, -1, cv2.LINE_AA)
            else:
                cv2.fillConvexPoly(picture, cv2.boxPoints(shape).astype(np.int32), colour, cv2.LINE_AA)
        yield picture
