"""The predictor: crop, encode, and find the nearest renders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, compress, groupby, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from predict.belief import Belief
from predict.encoder import EMBEDDING, Encoder, Outputs
from predict.keypoints import Keypoint, locate, response_maps, viewpoint_prior
from predict.model import Model, to_bank_space
from predict.photo import BoxLike, ImageLike, Photo
from predict.prediction import Prediction
from predict.search import Match, best_rows
from viewpoint.angles import Floats
from viewpoint.boxes import Box
from viewpoint.errors import SvpError, cause_of
from viewpoint.parallel import core_count, map_in_order

DEFAULT_MODEL = Path("data/models/model.h5")
SHIPPED_MODEL = Path(__file__).with_name("vehicles.h5")
# Searching reads the whole bank, so crops share a search.
CROPS_A_SEARCH = 16
# Consecutive boxes in one picture share its decoding, up to this many.
BOXES_A_DECODE = 8
# An elevation is at the edge of the bank's within this share of their range, and this many degrees.
EDGE_SHARE, EDGE_DEGREES = 0.1, 3.0

Item = TypeVar("Item")
Query = tuple[ImageLike, BoxLike | None]


class Encoded(NamedTuple):
    outputs: Outputs
    box: Box
    image_size: tuple[int, int]


class Predictor:
    def __init__(self, model: Model, refine: bool | None = None, category: str | None = None) -> None:
        self.model = model
        self.refine = model.description.refine if refine is None else refine
        self.category, self._rows = model.category(category)
        self.labels = model.labels[self._rows]
        lowest, highest = float(self.labels["elevation"].min()), float(self.labels["elevation"].max())
        margin = min(EDGE_SHARE * (highest - lowest), EDGE_DEGREES)
        self._inner_elevations = lowest + margin, highest - margin
        self._encoders: dict[int, Encoder] = {}

    @classmethod
    def load(
        cls, path: str | os.PathLike[str] | None = None, refine: bool | None = None, category: str | None = None
    ) -> "Predictor":
        """Open a model file: by default data/models/model.h5 if it is there, else the shipped vehicle model.

        `refine=False` asks for plain 1-NN. `category` chooses among the classes of a model that has several.
        """
        default = DEFAULT_MODEL if DEFAULT_MODEL.exists() else SHIPPED_MODEL
        return cls(Model(default if path is None else Path(path)), refine, category)

    def predict(
        self, image: ImageLike, box: BoxLike | None = None, top: int = 1, keypoints: bool = False
    ) -> Prediction:
        """The viewpoint of the object that fills `box`, or the picture. Raises SvpError on bad input."""
        return _or_raise(next(self.stream([(image, box)], top, keypoints)), image)

    def predict_batch(
        self,
        images: Sequence[ImageLike],
        boxes: Sequence[BoxLike | None] | None = None,
        top: int = 1,
        keypoints: bool = False,
    ) -> list[Prediction]:
        """Like `predict` for each image, on all cores."""
        results = self.stream(
            zip(images, [None] * len(images) if boxes is None else boxes, strict=True), top, keypoints
        )
        return [_or_raise(result, image) for image, result in zip(images, results, strict=True)]

    def stream(
        self, queries: Iterable[Query], top: int = 1, keypoints: bool = False
    ) -> Iterator[Prediction | SvpError]:
        """One result for each (image, box), in order and in flat memory. A bad one yields its error."""
        if top < 1:
            raise SvpError(f"top must be at least 1, not {top}")
        if keypoints and not self.keypoint_names:
            raise SvpError(f"{self.model.path}: has no keypoints; `make train` learns them from CAD files that do")
        return self.search(self.encode(queries), top, keypoints)

    def encode(self, queries: Iterable[Query]) -> Iterator[Encoded | SvpError]:
        """The first half of `stream`. Models with the same encoder and crop can share it."""
        runs = groupby(queries, lambda query: query[0] if isinstance(query[0], str | os.PathLike) else id(query[0]))
        groups = (group for _, run in runs for group in _batched(run, BOXES_A_DECODE))
        first = list(islice(groups, 2))
        if len(first) == 1:
            return iter(self._encode(self.encoder(core_count()), first[0]))
        # A crop a core is faster than all the cores on each crop.
        work = partial(self._encode, self.encoder(1))
        return chain.from_iterable(map_in_order(work, chain(first, groups), core_count()))

    def search(
        self, encoded: Iterable[Encoded | SvpError], top: int = 1, keypoints: bool = False
    ) -> Iterator[Prediction | SvpError]:
        """The second half of `stream`."""
        for batch in _batched(encoded, CROPS_A_SEARCH):
            if outputs := [item.outputs for item in batch if isinstance(item, Encoded)]:
                rows = iter(self.similarities(outputs))
            for item in batch:
                yield self._answer(item, next(rows), top, keypoints) if isinstance(item, Encoded) else item

    def similarities(self, outputs: Sequence[Outputs]) -> Floats:
        """A row of cosines for each crop, with a column for each of `labels`."""
        embeddings = np.stack([own[EMBEDDING] for own in outputs])
        return to_bank_space(embeddings, self.model.reduction) @ self.model.bank[self._rows].T

    def believe(self, outputs: Outputs, similarities: Floats) -> Belief:
        belief = Belief.from_scores(outputs) if "angles" in outputs else Belief.from_bank(similarities, self.labels)
        if self.refine:
            return belief
        azimuth, elevation, _, _ = self.labels[similarities.argmax()].tolist()
        return replace(belief, azimuth=azimuth, elevation=elevation)

    def encoder(self, threads: int) -> Encoder:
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
                crop = self.model.description.crop(photo.picture, box)
                results.append(Encoded(encoder(crop, box.width / box.height, self.category), box, photo.picture.size))
            except SvpError as error:
                results.append(error)
        return results

    def _answer(self, encoded: Encoded, similarities: Floats, top: int, keypoints: bool) -> Prediction:
        rows, cads = best_rows(similarities, top), self.model.description.cads
        neighbours = tuple(
            Match(cads[cad].name, view, azimuth, elevation, min(float(similarities[row]), 1.0))
            for row, (azimuth, elevation, cad, view) in zip(rows, self.labels[rows].tolist(), strict=True)
        )
        belief = self.believe(encoded.outputs, similarities)
        presence, confidence = self.model.calibration.probabilities(belief)
        return Prediction(
            belief.azimuth,
            belief.elevation,
            belief.tilt,
            confidence,
            presence,
            not self._inner_elevations[0] < belief.elevation < self._inner_elevations[1],
            encoded.box,
            encoded.image_size,
            neighbours,
            belief.distribution,
            self._keypoints(encoded, belief) if keypoints else {},
        )

    def _keypoints(self, encoded: Encoded, belief: Belief) -> dict[str, Keypoint]:
        description, (coarse, fine) = self.model.description, response_maps(encoded.outputs)
        assert self.model.keypoints is not None
        places = self.model.keypoints[self._rows]
        maps = coarse + fine + viewpoint_prior(belief, self.labels, places, fine.shape[1])
        found = locate(maps, encoded.outputs["visible"], description.keypoints, description.crop.window(encoded.box))
        return {name: found[name] for name in self.keypoint_names}

    @cached_property
    def keypoint_names(self) -> list[str]:
        """Those of this category."""
        if self.model.keypoints is None:
            return []
        known = np.isfinite(self.model.keypoints[self._rows]).any(axis=(0, 2))
        return list(compress(self.model.description.keypoints, known))


def _or_raise(result: Prediction | SvpError, image: ImageLike) -> Prediction:
    if isinstance(result, Prediction):
        return result
    raise SvpError(f"{image}: {result}") if isinstance(image, str | os.PathLike) else result


def _batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
