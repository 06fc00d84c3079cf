"""Encode one piece of a shard into the cache, on this machine or on any that shares its folders."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from features.backbones import Backbone, load_backbone
from features.cache import Cache, digest
from features.cuda import GpuEncoder
from features.device import Device
from features.pieces import Piece
from features.recipe import Recipe
from predict.encoder import EMBEDDING, Encoder
from predict.estimate.search import to_bank_space
from render.shard import Shard
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Crop
from viewpoint.running.terminal import Advance

_LOADING = threading.Lock()


@dataclass(frozen=True)
class PieceEncoder:
    """Small enough to send with every task: each process loads the network once for itself."""

    recipe: Recipe
    weights: str  # their digest
    device: str
    crop: Crop
    cache: Cache
    reduction: str | None = None  # its name in the cache
    suffix: str = ""  # of the names of reduced pieces

    def encode(self, piece: Piece, advance: Advance) -> None:
        if (embeddings := self.cache.load(piece.name)) is None:
            with _LOADING:
                embed = _ready_network(self)
            if not np.isfinite(rows := embed(piece.shard, piece.rows)).all():
                raise SvpError(f"{piece.shard.path}: the backbone's output is not finite")
            advance(len(rows))
        else:  # the reduction's sample is not encoded twice
            rows = to_bank_space(embeddings, self.projection())
        self.cache[piece.name + self.suffix] = rows.astype(np.float16)

    def projection(self) -> Floats | None:
        return self.cache.load(self.reduction) if self.reduction else None


def weights_digest(backbone: Backbone) -> str:
    return digest("".join(digest(tensor.numpy().tobytes()) for tensor in backbone.state_dict().values()))


@lru_cache(1)
def _ready_network(job: PieceEncoder) -> Callable[[Shard, Sequence[int]], Floats]:
    if (device := Device.choose(job.device)).is_gpu:
        if weights_digest(backbone := load_backbone(job.recipe)) != job.weights:
            name = job.recipe.backbone
            raise SvpError(f"a worker's {name} has other weights than this machine's; name a file with --weights")
        return GpuEncoder(backbone, job.crop, job.projection(), device)
    # On a CPU the exported encoder is far faster than torch, and it is what photos will meet.
    encoder, reduction = Encoder(job.cache["encoder"].tobytes(), False), job.projection()

    def embed(shard: Shard, rows: Sequence[int]) -> Floats:
        embeddings = [encoder([job.crop(*view)], [1])[0][EMBEDDING] for view in shard.pictures(rows)]
        return np.concatenate([to_bank_space(own[None], reduction) for own in embeddings])

    return embed
