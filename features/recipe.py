"""How to build a model. The model file stores it."""

from dataclasses import dataclass
from pathlib import Path

BACKBONES = "auto, shipped, dinov2, alexnet, vgg16, hog or a timm model"


@dataclass(frozen=True)
class Recipe:
    """None takes the backbone's own choice."""

    backbone: str = "auto"  # shipped for renders of vehicles, else dinov2
    layer: str | None = None  # pool5, fc6 or fc7, for alexnet and vgg16
    dimensions: int | None = None  # of the bank; 0 leaves it unreduced
    weights: Path | None = None  # a local file instead of a download
    size: int | None = None  # of the crop, in pixels
    categories: tuple[str, ...] = ()  # subfolders of the CAD folder; by default the top ones, if every model is in one

    @property
    def network(self) -> str:
        """The backbone's name, once it is not the shipped one."""
        return "dinov2" if self.backbone.lower() == "auto" else self.backbone.lower()
