"""Pieces: the small, resumable units in which renders are encoded."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from features.cache import digest
from render.shard import Shard

MOST_VIEWS = 64


@dataclass(frozen=True)
class Piece:
    """Every nth view of a shard, so that each piece is a fair sample of its viewpoints."""

    shard: Shard
    rows: range
    name: str  # changes whenever the pictures do


def split(shard: Shard) -> list[Piece]:
    views, contents = shard.header.view_count, digest(json.dumps(asdict(shard.header)))
    count = -(-views // MOST_VIEWS)
    return [Piece(shard, range(first, views, count), f"{contents}-{first}") for first in range(count)]


def sample(pieces: Sequence[Piece], most_views: int) -> list[Piece]:
    """A seeded choice, spread evenly over the CAD models."""
    taken: dict[str, int] = {}
    turns = []
    for index in np.random.default_rng(0).permutation(len(pieces)):
        cad = pieces[index].shard.header.cad
        taken[cad] = taken.get(cad, 0) + 1
        turns.append((taken[cad], pieces[index]))
    ordered = [piece for _, piece in sorted(turns, key=lambda turn: turn[0])]
    return ordered[: np.searchsorted(np.cumsum([len(piece.rows) for piece in ordered]), most_views, "right")]
