"""Encode renders into a bank, piece by piece, through the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from features.cache import digest
from features.encoding import PieceEncoder
from features.pieces import Piece, sample, split
from features.reduction import SAMPLE_VIEWS, fit_reduction
from predict.estimate.search import to_bank_space
from render.shard import Shard
from viewpoint.geometry.angles import Floats
from viewpoint.running.workers import Workers


class Bank:
    """Creating it encodes whatever the cache lacks. Only a few pieces are in memory at a time."""

    def __init__(self, shards: Sequence[Shard], encoder: PieceEncoder, dimensions: int, crew: Workers) -> None:
        self._encoder, self._cache, self._crew = encoder, encoder.cache, crew
        self._pieces = [split(shard) for shard in shards]
        self.views_encoded = 0
        self.reduction: Floats | None = None
        pieces = [piece for own in self._pieces for piece in own]
        self.cached_names: list[str] = []
        if dimensions:
            self.reduction = self._reduction(pieces, dimensions)
            suffix = "-" + digest(self.reduction.tobytes())
            self._encoder = replace(encoder, reduction=f"reduction-{dimensions}", suffix=suffix)
        self._encode("Encoding", pieces)
        self.cached_names += [piece.name + self._encoder.suffix for piece in pieces]

    def blocks(self) -> Iterator[Floats]:
        """The unit rows of each shard, in the order of its views."""
        for pieces in self._pieces:
            parts = [self._cache[piece.name + self._encoder.suffix] for piece in pieces]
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
        pending = [piece for piece in pieces if self._cache.load(piece.name + self._encoder.suffix) is None]
        sizes = [len(piece.rows) if self._cache.load(piece.name) is None else 0 for piece in pending]
        self._crew.run(title, self._encoder.encode, pending, sizes)
        self.views_encoded += sum(sizes)
