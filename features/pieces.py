"""Pieces: the small, resumable units in which renders are encoded."""

import json
import math
from collections import Counter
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
    rows: list[int]
    head: int  # of the encoder, if it has any
    name: str  # changes whenever the others do


def split(shard: Shard, head: int = 0, share: float = 1) -> list[Piece]:
    """A seeded share of its views."""
    contents, views = digest(json.dumps([asdict(shard.header), head, share])), shard.header.view_count
    rows = np.sort(np.random.default_rng(int(contents, 16)).permutation(views)[: math.ceil(share * views)]).tolist()
    count = math.ceil(len(rows) / MOST_VIEWS)
    return [Piece(shard, rows[first::count], head, f"{contents}-{first}") for first in range(count)]


def sample(pieces: Sequence[Piece], most_views: int) -> list[Piece]:
    """A seeded choice, spread evenly over the CAD models."""
    taken, turns = Counter[str](), []
    for index in np.random.default_rng(0).permutation(len(pieces)).tolist():
        taken[cad := pieces[index].shard.header.cad] += 1
        turns.append((taken[cad], index))
    ordered = [pieces[index] for _, index in sorted(turns, key=lambda turn: turn[0])]
    return ordered[: np.searchsorted(np.cumsum([len(piece.rows) for piece in ordered]), most_views, "right")]
