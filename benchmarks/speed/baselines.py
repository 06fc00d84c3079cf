"""What a PyTorch user would write: eager float32, on every core."""

import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np
import torch
import torchvision
from PIL import Image

from features.backbones import load_backbone
from features.recipe import Recipe
from predict.detect.detr import PIXELS
from viewpoint.running.parallel import batched

THESIS_BANK = (113_400, 9_216)
BATCH = 8  # larger ones leave the cache, and are slower


@cache
def thesis_bank(rows: int = THESIS_BANK[0]) -> torch.Tensor:
    return torch.rand(rows, THESIS_BANK[1])


def thesis_recipe(rows: int) -> Callable[[np.ndarray], object]:
    """AlexNet's weights and the bank are random, which takes the same time."""
    pool5 = torchvision.models.alexnet().features.eval().requires_grad_(False)

    def predict(crop: np.ndarray) -> object:
        pixels = torchvision.transforms.functional.to_tensor(Image.fromarray(crop).resize((227, 227)))
        return (thesis_bank(rows) @ torch.nn.functional.normalize(pool5(pixels[None]).flatten(1))[0]).argmax()

    return predict


def eager_dinov2(crops: Iterable[np.ndarray], bank_rows: int = 0) -> float:
    """The seconds a crop, with making it, the projection and any search. The first batch is not counted."""
    backbone, reduction, bank = (
        load_backbone(Recipe("dinov2")),
        torch.rand(8 * 8 * 384, 64),
        torch.rand(64, bank_rows + 1),
    )
    finished = []
    with torch.inference_mode():
        for batch in batched(crops, BATCH):
            (backbone(torch.from_numpy(np.stack(batch))) @ reduction @ bank).argmax(dim=1)
            finished.append(time.perf_counter())
    return float(np.mean(np.diff(finished))) / BATCH


def eager_detr(name: str) -> Callable[[Path], object]:
    """At as many pixels as SVP gives it."""
    import transformers

    processor = transformers.AutoImageProcessor.from_pretrained(name, do_resize=False)
    detr = transformers.DetrForObjectDetection.from_pretrained(name).eval()

    @torch.inference_mode()
    def detect(path: Path) -> object:
        photo = Image.open(path).convert("RGB")
        scale = (PIXELS / (photo.width * photo.height)) ** 0.5
        return detr(**processor(photo.resize([round(side * scale) for side in photo.size]), return_tensors="pt"))

    return detect
