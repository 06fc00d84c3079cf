"""Encode one piece of a shard into the cache, on this machine or on any that shares its folders."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from features.cache import Cache
from features.pieces import Piece
from predict.encoder import EMBEDDING, Encoder, Features
from predict.estimate.search import to_bank_space
from render.shard import Shard
from viewpoint.errors import SvpError, cause_of
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Crop
from viewpoint.running.parallel import gpu_number
from viewpoint.running.terminal import Advance

if TYPE_CHECKING:
    from features.cuda import Pretrained

_LOADING = threading.Lock()


@dataclass(frozen=True)
class PieceEncoder:
    """Small enough to send with every task: each process loads the network once for itself."""

    cache: Cache  # it holds the exported encoder
    crop: Crop
    device: str
    pretrained: "Pretrained | None" = None  # for torch to run on a GPU. None where the encoder is a trained one
    reduction: str | None = None  # its name in the cache
    suffix: str = ""  # of the names of reduced pieces

    def encode(self, piece: Piece, advance: Advance) -> None:
        if (embeddings := self.cache.load(piece.name)) is None:
            with _LOADING:
                embed = _ready_network(self)
            if not np.isfinite(rows := embed(piece)).all():
                raise SvpError(f"{piece.shard.path}: the backbone's output is not finite")
            advance(len(rows))
        else:  # the reduction's sample is not encoded twice
            rows = to_bank_space(embeddings, self.projection())
        self.cache[piece.name + self.suffix] = rows.astype(np.float16)

    def projection(self) -> Floats | None:
        return self.cache.load(self.reduction) if self.reduction else None


def encode_views(encoder: Encoder, crop: Crop, shard: Shard, rows: Sequence[int], head: int = 0) -> list[Features]:
    pictures, boxes = zip(*shard.pictures(rows), strict=True)
    return encoder(list(map(crop, pictures, boxes)), [box.width / box.height for box in boxes], head)


def runtime_device(onnx: bytes, crop: Crop, wanted: str, has_heads: bool = True) -> str:
    """Where ONNX Runtime will run an encoder. A GPU must first encode a crop."""
    device = "cuda" if wanted.lower() == "auto" else wanted
    if gpu_number(device) is None:
        return "cpu"
    try:
        Encoder(onnx, has_heads, device)([np.zeros((crop.size, crop.size, 3), np.uint8)], [1])
    except Exception as error:  # ONNX Runtime's errors have no narrower base
        if device != wanted:
            return "cpu"
        raise error if isinstance(error, SvpError) else SvpError(f"--device {wanted}: {cause_of(error)}") from None
    return device


@lru_cache(1)
def _ready_network(job: PieceEncoder) -> Callable[[Piece], Floats]:
    onnx, reduction = job.cache["encoder"].tobytes(), job.projection()
    if job.pretrained and (on_gpu := job.pretrained.gpu_encoder(job.crop, reduction, job.device)):
        return lambda piece: on_gpu(piece.shard, piece.rows)
    # On a CPU the exported encoder is far faster than torch, and it is what photos will meet.
    encoder = Encoder(onnx, not job.pretrained, "cpu" if job.pretrained else runtime_device(onnx, job.crop, job.device))

    def embed(piece: Piece) -> Floats:
        views = encode_views(encoder, job.crop, piece.shard, piece.rows, piece.head)
        return to_bank_space(np.stack([features[EMBEDDING] for features in views]), reduction)

    return embed
