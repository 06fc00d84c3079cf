"""How to build a model. The model file stores it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Recipe:
    """None takes the backbone's own choice."""

    backbone: str = "dinov2"  # dinov2, alexnet, vgg16, hog, or the name of a timm model
    layer: str | None = None  # pool5, fc6 or fc7, for alexnet and vgg16
    dimensions: int | None = None  # of the bank; 0 leaves it unreduced
    weights: Path | None = None  # a local file instead of a download
    size: int | None = None  # of the crop, in pixels
