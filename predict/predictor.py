"""The predictor: crop, encode, and find the nearest renders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from predict.encoder import Encoder
from predict.model import Model, to_bank_space
from predict.photo import BoxLike, ImageLike, Photo
from predict.search import Match, best_rows, refined_angles
from viewpoint.angles import Floats
from viewpoint.boxes import Box
from viewpoint.errors import SvpError, cause_of
from viewpoint.parallel import core_count, map_in_order

DEFAULT_MODEL = Path("data/models/model.h5")
# Searching reads the whole bank, so crops share a search.
CROPS_A_SEARCH = 16
# Consecutive boxes in one picture share its decoding, up to this many.
BOXES_A_DECODE = 8

Item = TypeVar("Item")
Query = tuple[ImageLike, BoxLike | None]


@dataclass(frozen=True)
class Prediction:
    azimuth: float
    elevation: float
    box: Box
    neighbours: tuple[Match, ...]  # nearest first

    @property
    def match(self) -> Match:
        return self.neighbours[0]

    @property
    def similarity(self) -> float:
        return self.match.similarity


class Encoded(NamedTuple):
    embedding: Floats
    box: Box


class Predictor:
    def __init__(self, model: Model, refine: bool | None = None) -> None:
        self.model = model
        self.refine = model.description.refine if refine is None else refine
        self._encoders: dict[int, Encoder] = {}

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None, refine: bool | None = None) -> "Predictor":
        """Open a model file, data/models/model.h5 by default. `refine=False` asks for plain 1-NN."""
        if path is None and not DEFAULT_MODEL.exists():
            raise SvpError(f"{DEFAULT_MODEL}: no such file; build it with `make model`, or name another model")
        return cls(Model(DEFAULT_MODEL if path is None else Path(path)), refine)

    def predict(self, image: ImageLike, box: BoxLike | None = None, top: int = 1) -> Prediction:
        """The viewpoint of the object that fills `box`, or the picture. Raises SvpError on bad input."""
        return _or_raise(next(self.stream([(image, box)], top)), image)

    def predict_batch(
        self, images: Sequence[ImageLike], boxes: Sequence[BoxLike | None] | None = None, top: int = 1
    ) -> list[Prediction]:
        """Like `predict` for each image, on all cores."""
        queries = zip(images, [None] * len(images) if boxes is None else boxes, strict=True)
        return [_or_raise(result, image) for image, result in zip(images, self.stream(queries, top), strict=True)]

    def stream(self, queries: Iterable[Query], top: int = 1) -> Iterator[Prediction | SvpError]:
        """One result for each (image, box), in order and in flat memory. A bad one yields its error."""
        return self.search(self.encode(queries), top)

    def encode(self, queries: Iterable[Query]) -> Iterator[Encoded | SvpError]:
        """The first half of `stream`. Models with the same encoder and crop can share it."""
        runs = groupby(queries, lambda query: query[0] if isinstance(query[0], str | os.PathLike) else id(query[0]))
        groups = (group for _, run in runs for group in _batched(run, BOXES_A_DECODE))
        first = list(islice(groups, 2))
        if len(first) == 1:
            return iter(self._encode(self._encoder(core_count()), first[0]))
        # A crop a core is faster than all the cores on each crop.
        work = partial(self._encode, self._encoder(1))
        return chain.from_iterable(map_in_order(work, chain(first, groups), core_count()))

    def search(self, encoded: Iterable[Encoded | SvpError], top: int = 1) -> Iterator[Prediction | SvpError]:
        """The second half of `stream`."""
        if top < 1:
            raise SvpError(f"top must be at least 1, not {top}")
        for batch in _batched(encoded, CROPS_A_SEARCH):
            if embeddings := [item.embedding for item in batch if isinstance(item, Encoded)]:
                rows = iter(to_bank_space(np.stack(embeddings), self.model.reduction) @ self.model.bank.T)
            for item in batch:
                yield self._answer(next(rows), item.box, top) if isinstance(item, Encoded) else item

    def _encoder(self, threads: int) -> Encoder:
        if threads not in self._encoders:
            onnx = self.model.encoder()
            try:
                self._encoders[threads] = Encoder(onnx, threads)
            except Exception as error:  # ONNX Runtime's errors have no narrower base
                raise SvpError(f"{self.model.path}: its encoder does not load: {cause_of(error)}") from error
        return self._encoders[threads]

    def _encode(self, encoder: Encoder, group: Sequence[Query]) -> list[Encoded | SvpError]:
        try:
            photo = Photo.load(group[0][0])
        except SvpError as error:
            return [error] * len(group)
        results: list[Encoded | SvpError] = []
        for _, wanted in group:
            try:
                box = photo.checked_box(wanted)
                results.append(Encoded(encoder(self.model.description.crop(photo.picture, box)), box))
            except SvpError as error:
                results.append(error)
        return results

    def _answer(self, similarities: Floats, box: Box, top: int) -> Prediction:
        labels, cads = self.model.labels, self.model.description.cads
        rows = best_rows(similarities, top)
        neighbours = tuple(
            Match(cads[cad].name, view, azimuth, elevation, min(float(similarity), 1.0))
            for (azimuth, elevation, cad, view), similarity in zip(
                labels[rows].tolist(), similarities[rows], strict=True
            )
        )
        if self.refine:
            return Prediction(*refined_angles(similarities, labels, rows[0]), box, neighbours)
        return Prediction(neighbours[0].azimuth, neighbours[0].elevation, box, neighbours)


def _or_raise(result: Prediction | SvpError, image: ImageLike) -> Prediction:
    if isinstance(result, Prediction):
        return result
    raise SvpError(f"{image}: {result}") if isinstance(image, str | os.PathLike) else result


def _batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
