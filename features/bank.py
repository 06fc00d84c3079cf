"""Encode renders into a bank, piece by piece, through the cache."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch

from features.backbones import Backbone
from features.cache import Cache, digest
from features.device import Device
from features.pieces import Piece, sample, split
from features.reduction import SAMPLE_VIEWS, fit_reduction
from predict.model import to_bank_space
from render.shard import Shard
from viewpoint.angles import Floats
from viewpoint.crop import Crop
from viewpoint.errors import SvpError
from viewpoint.parallel import run_tasks
from viewpoint.terminal import Advance


class Bank:
    """Creating it encodes whatever the cache lacks. Only a few pieces are in memory at a time."""

    def __init__(self, shards: Sequence[Shard], backbone: Backbone, crop: Crop, device: Device, cache: Cache) -> None:
        self._backbone, self._crop, self._device, self._cache = backbone.to(device.target), crop, device, cache
        self._pieces = [split(shard) for shard in shards]
        self._suffix = ""
        self.views_encoded = 0
        self.reduction: Floats | None = None
        pieces = [piece for own in self._pieces for piece in own]
        self.cached_names: list[str] = []
        if backbone.dimensions:
            self.reduction = self._reduction(pieces, backbone.dimensions)
            self._suffix = "-" + digest(self.reduction.tobytes())
        self._encode("Encoding", pieces)
        self.cached_names += [piece.name + self._suffix for piece in pieces]

    def blocks(self) -> Iterator[Floats]:
        """The unit rows of each shard, in the order of its views."""
        for pieces in self._pieces:
            parts = [self._cache[piece.name + self._suffix] for piece in pieces]
            block = np.empty((sum(map(len, parts)), parts[0].shape[1]), np.float32)
            for piece, part in zip(pieces, parts, strict=True):
                block[piece.rows] = to_bank_space(part, None)
            yield block

    def _reduction(self, pieces: list[Piece], dimensions: int) -> Floats:
        """The stored one while at least half of the models were there when it was fitted, else a new one."""
        name, models = f"reduction-{dimensions}", {piece.shard.header.fingerprint for piece in pieces}
        self.cached_names += [name, f"{name}-models"]
        stored, fitted_on = self._cache.load(name), self._cache.load(f"{name}-models")
        if stored is not None and fitted_on is not None and 2 * len(models & set(fitted_on)) >= len(models):
            return stored
        chosen = sample(pieces, SAMPLE_VIEWS)
        self._encode("Encoding a sample", chosen)
        reduction = fit_reduction(np.concatenate([self._cache[piece.name] for piece in chosen]), dimensions)
        self._cache[name], self._cache[f"{name}-models"] = reduction, np.array(sorted(models))
        return reduction

    def _encode(self, title: str, pieces: list[Piece]) -> None:
        pending = [piece for piece in pieces if self._cache.load(piece.name + self._suffix) is None]
        new_views = sum(len(piece.rows) for piece in pending if self._cache.load(piece.name) is None)
        threads = torch.get_num_threads()
        torch.set_num_threads(max(1, threads // max(1, min(self._device.workers, len(pending)))))
        try:
            run_tasks(title, self._encode_piece, pending, new_views, self._device.workers)
        finally:
            torch.set_num_threads(threads)
        self.views_encoded += new_views

    def _encode_piece(self, piece: Piece, advance: Advance) -> None:
        if (embeddings := self._cache.load(piece.name)) is None:  # the reduction's sample is not encoded twice
            crops, batches = (self._crop(*view) for view in piece.shard.pictures(piece.rows)), []
            while batch := list(islice(crops, self._device.batch_size)):
                batches.append(self._device.embed(self._backbone, batch))
                advance(len(batch))
            embeddings = np.concatenate(batches).astype(np.float16)
            if not np.isfinite(embeddings).all():
                raise SvpError(f"{piece.shard.path}: the backbone's output on {self._device} is not finite")
        self._cache[piece.name + self._suffix] = to_bank_space(embeddings, self.reduction).astype(np.float16)
