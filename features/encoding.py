"""Encode one piece of a shard into the cache, on this machine or on any that shares its folders."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from features.backbones import Backbone, load_backbone
from features.cache import Cache, digest
from features.device import Device
from features.pieces import Piece
from features.recipe import Recipe
from predict.model import to_bank_space
from viewpoint.crop import Crop
from viewpoint.errors import SvpError
from viewpoint.terminal import Advance

_LOADING = threading.Lock()


@dataclass(frozen=True)
class PieceEncoder:
    """Small enough to send with every task: each process loads the backbone once for itself."""

    recipe: Recipe
    weights: str  # their digest
    device: str
    crop: Crop
    cache: Cache
    reduction: str | None = None  # its name in the cache
    suffix: str = ""  # of the names of reduced pieces

    def encode(self, piece: Piece, advance: Advance) -> None:
        if (embeddings := self.cache.load(piece.name)) is None:  # the reduction's sample is not encoded twice
            with _LOADING:
                backbone, device = _ready_backbone(self.recipe, self.weights, self.device)
            crops, batches = (self.crop(*view) for view in piece.shard.pictures(piece.rows)), []
            while batch := list(islice(crops, device.batch_size)):
                batches.append(device.embed(backbone, batch))
                advance(len(batch))
            embeddings = np.concatenate(batches).astype(np.float16)
            if not np.isfinite(embeddings).all():
                raise SvpError(f"{piece.shard.path}: the backbone's output on {device} is not finite")
        reduction = self.cache.load(self.reduction) if self.reduction else None
        self.cache[piece.name + self.suffix] = to_bank_space(embeddings, reduction).astype(np.float16)


def weights_digest(backbone: Backbone) -> str:
    return digest("".join(digest(tensor.numpy().tobytes()) for tensor in backbone.state_dict().values()))


@lru_cache(1)
def _ready_backbone(recipe: Recipe, weights: str, device: str) -> tuple[Backbone, Device]:
    backbone, chosen = load_backbone(recipe), Device.choose(device)
    if weights_digest(backbone) != weights:
        raise SvpError(
            f"a worker's {recipe.backbone} has other weights than this machine's; name a file with --weights"
        )
    return backbone.to(chosen.target), chosen
