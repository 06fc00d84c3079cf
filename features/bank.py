"""The bank of any model, frozen or trained: renders are encoded piece by piece, through the cache."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from features.cache import digest
from features.categories import Categories
from features.encoding import PieceEncoder
from features.pieces import Piece, sample, split
from features.reduction import SAMPLE_VIEWS, fisher_weights, fit_head_reduction, fit_reduction
from features.replacing import keep_if_trained
from features.synthesis.catalogue import keypoint_table
from predict.estimate.search import to_bank_space
from predict.model import LABELS, Cad, Description, write_model
from render.shard import Shard
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.running.atomic import atomic_path
from viewpoint.running.workers import Workers


class _Block(NamedTuple):
    """The views that one shard gives."""

    cad: Cad
    shard: Shard
    pieces: list[Piece]

    @property
    def rows(self) -> np.ndarray:
        """In the order of the pieces."""
        return np.concatenate([piece.rows for piece in self.pieces])


class Bank:
    """Creating it encodes whatever the cache lacks. Only a few pieces are in memory at a time."""

    def __init__(
        self,
        categories: Categories,
        description: Description,
        encoder: PieceEncoder,
        workers: Workers,
        most_views: float = math.inf,
    ) -> None:
        """`description` lacks only its CAD models. `most_views` is about how many a category gets."""
        self._encoder, self._cache, self._workers, self._blocks = encoder, encoder.cache, workers, list[_Block]()
        for category, shards in categories.items():
            share = min(most_views / sum(shard.header.view_count for shard in shards), 1)
            for shard in shards:
                pieces = split(shard, description.head_of(category), share)
                self._blocks.append(_Block(cad_of(shard, category), shard, pieces))
        self._description, self.views_encoded, self.cached_names = description, 0, ["encoder"]
        pieces = [piece for block in self._blocks for piece in block.pieces]
        if dimensions := description.recipe["dimensions"]:
            suffix = "-" + digest(self._reduction(pieces, dimensions).tobytes())
            self._encoder = replace(encoder, reduction=f"reduction-{dimensions}", suffix=suffix)
        self._encode("Encoding", pieces)
        self.cached_names += [piece.name + self._encoder.suffix for piece in pieces]

    def __len__(self) -> int:
        return sum(len(block.rows) for block in self._blocks)

    @contextmanager
    def writing(self, model: Path) -> Iterator[Path]:
        """Yields the file for its calibration, before it takes the model's name."""
        shards = {block.cad: block.shard for block in self._blocks}
        made = self._description.recipe | {"renders": self._blocks[0].shard.header.settings, "svp": version("svp")}
        description = replace(self._description, cads=list(shards), recipe=made)
        numbers = {cad: number for number, cad in enumerate(shards)}
        labels = np.concatenate([_labels(block, numbers[block.cad]) for block in self._blocks])
        meshes, keypoints = map(Shard.mesh, shards.values()), None
        if description.keypoints and description.estimator == "head":
            keypoints = np.concatenate(list(map(self._keypoints, self._blocks)))
        onnx, reduction = self._cache["encoder"].tobytes(), self._encoder.projection()
        weights: Floats = np.ones(1, np.float32)
        if reduction is not None and description.heads and description.estimator == "bank":
            weights = self._weights()
            reduction = reduction * weights[:, None]
        rows = (to_bank_space(self._rows(block) * weights, None) for block in self._blocks)
        with atomic_path(model, self._cache.folder) as partial:
            write_model(partial, description, onnx, reduction, labels, rows, meshes, keypoints)
            yield partial
            keep_if_trained(model, made)
        self._cache.keep_only(self.cached_names)

    def _rows(self, block: _Block) -> Floats:
        rows = np.concatenate([self._cache[piece.name + self._encoder.suffix] for piece in block.pieces])
        return rows[block.rows.argsort()]

    def _weights(self) -> Floats:
        """A head reads its embedding through learnt weights. A search has none, unless they are put in the bank."""
        pieces = sample([piece for block in self._blocks for piece in block.pieces], SAMPLE_VIEWS)
        rows = np.concatenate([self._cache[piece.name + self._encoder.suffix] for piece in pieces], dtype=np.float32)
        return fisher_weights(rows, np.concatenate([piece.shard.read("viewpoints")[piece.rows] for piece in pieces]))

    def _keypoints(self, block: _Block) -> Floats:
        """(N, K, 2), as shares of the crop."""
        rows, description = np.sort(block.rows), self._description
        windows = np.array([description.crop.window(Box(*box)) for box in block.shard.boxes[rows]])[:, None]
        pixels = keypoint_table(block.shard, description.keypoints)[rows, :, :2]
        return (pixels - windows[..., :2]) / (windows[..., 2:] - windows[..., :2])

    def _reduction(self, pieces: list[Piece], dimensions: int) -> Floats:
        """The stored one while at least half of the models were there when it was fitted, else a new one."""
        name, models = f"reduction-{dimensions}", {piece.shard.header.fingerprint for piece in pieces}
        self.cached_names += [name, f"{name}-models"]
        stored, fitted_on = self._cache.load(name), self._cache.load(f"{name}-models")
        if stored is not None and fitted_on is not None and 2 * len(models & set(fitted_on)) >= len(models):
            return stored
        self._encode("Encoding a sample", chosen := sample(pieces, SAMPLE_VIEWS))
        embeddings = np.concatenate([self._cache[piece.name] for piece in chosen])
        if self._description.heads:
            cads = np.array([piece.shard.header.cad for piece in chosen for _ in piece.rows])
            reduction = fit_head_reduction(embeddings, cads, dimensions)
        else:
            reduction = fit_reduction(embeddings, dimensions)
        self._cache[name], self._cache[f"{name}-models"] = reduction, np.array(sorted(models))
        return reduction

    def _encode(self, title: str, pieces: list[Piece]) -> None:
        pending = [piece for piece in pieces if self._cache.load(piece.name + self._encoder.suffix) is None]
        sizes = [len(piece.rows) if self._cache.load(piece.name) is None else 0 for piece in pending]
        self._workers.run(title, self._encoder.encode, pending, sizes)
        self.views_encoded += sum(sizes)


def cad_of(shard: Shard, category: str) -> Cad:
    header = shard.header
    return Cad(header.cad, header.settings["distance"], header.fingerprint, category, shard.spec)


def _labels(block: _Block, cad: int) -> np.ndarray:
    rows = np.sort(block.rows)
    columns = *block.shard.read("viewpoints")[rows].T, np.full(len(rows), cad), block.shard.header.first_view + rows
    return np.rec.fromarrays(columns, LABELS)
