"""The predictor: crop, encode, and find the nearest renders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, compress, groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from predict.belief import Belief
from predict.encoder import EMBEDDING, Encoder, Outputs
from predict.keypoints import Keypoint, locate, response_maps, viewpoint_prior
from predict.model import Model, to_bank_space
from predict.photo import BoxLike, ImageLike, Photo
from predict.prediction import Prediction
from predict.runtime import ByThreads
from predict.search import Match, Scan, Search
from viewpoint.angles import Floats
from viewpoint.boxes import Box
from viewpoint.errors import SvpError, cause_of
from viewpoint.parallel import batched, spread

DEFAULT_MODEL = Path("data/models/model.h5")
SHIPPED_MODEL = Path(__file__).with_name("vehicles.h5")
# Searching reads the whole bank, so crops share a search.
CROPS_A_SEARCH = 16
# Consecutive boxes in one picture share its decoding, up to this many.
BOXES_A_DECODE = 32
# A JPEG is decoded smaller while each box keeps this many pixels for each one of its crop.
OVERSAMPLING = 1.5
# An elevation is at the edge of the bank's within this share of their range, and this many degrees.
EDGE_SHARE, EDGE_DEGREES = 0.1, 3.0

Answer = TypeVar("Answer")
Query = tuple[ImageLike, BoxLike | None]


class Encoded(NamedTuple):
    outputs: Outputs
    box: Box
    image_size: tuple[int, int]


class Predictor:
    """Safe to share between threads."""

    def __init__(
        self, model: Model, refine: bool | None = None, category: str | None = None, device: str = "cpu"
    ) -> None:
        self.model, self.device = model, device.lower()
        self.refine = model.description.refine if refine is None else refine
        self.category, self._rows = model.category(category)
        self.labels = model.labels[self._rows]
        lowest, highest = float(self.labels["elevation"].min()), float(self.labels["elevation"].max())
        margin = min(EDGE_SHARE * (highest - lowest), EDGE_DEGREES)
        self._inner_elevations = lowest + margin, highest - margin
        self.bank = Search(model.bank[self._rows], self.labels, model.index)
        self.encoder = ByThreads(partial(_load_encoder, model, self.device))
        if self.device != "cpu":
            self.encoder(1)  # so that an absent GPU is reported now

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        refine: bool | None = None,
        category: str | None = None,
        device: str = "cpu",
    ) -> "Predictor":
        """Open a model file: by default data/models/model.h5 if it is there, else the shipped vehicle model.

        `refine=False` asks for plain 1-NN. `category` chooses among the classes of a model that has several.
        `device` is cpu, cuda or cuda:N.
        """
        default = DEFAULT_MODEL if DEFAULT_MODEL.exists() else SHIPPED_MODEL
        return cls(Model(default if path is None else Path(path)), refine, category, device)

    def predict(
        self, image: ImageLike, box: BoxLike | None = None, top: int = 1, keypoints: bool = False
    ) -> Prediction:
        """The viewpoint of the object that fills `box`, or the picture. Raises SvpError on bad input."""
        return or_raise(next(self.stream([(image, box)], top, keypoints)), image)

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
        return [or_raise(result, image) for image, result in zip(images, results, strict=True)]

    def stream(
        self, queries: Iterable[Query], top: int = 1, keypoints: bool = False
    ) -> Iterator[Prediction | SvpError]:
        """One result for each (image, box), in order and in flat memory. A bad one yields its error."""
        return self.search(self.encode(queries), top, keypoints)

    def encode(self, queries: Iterable[Query]) -> Iterator[Encoded | SvpError]:
        """The first half of `stream`. Models with the same encoder and crop can share it."""
        runs = groupby(queries, lambda query: query[0] if isinstance(query[0], str | os.PathLike) else id(query[0]))
        groups = (group for _, run in runs for group in batched(run, BOXES_A_DECODE))
        return chain.from_iterable(spread(self._load_and_encode, groups))

    def search(
        self, encoded: Iterable[Encoded | SvpError], top: int = 1, keypoints: bool = False
    ) -> Iterator[Prediction | SvpError]:
        """The second half of `stream`."""
        if top < 1:
            raise SvpError(f"top must be at least 1, not {top}")
        if keypoints:
            self.required_keypoints()
        return chain.from_iterable(self._search(batch, top, keypoints) for batch in batched(encoded, CROPS_A_SEARCH))

    def nearest_cads(self, image: ImageLike, box: BoxLike | None = None) -> list[Match]:
        """Each CAD model's render that is most like the object, nearest first."""
        encoded = or_raise(next(self.encode([(image, box)])), image)
        [scan] = self.bank.exhaustive(self.queries([encoded.outputs]))
        order = np.argsort(-scan.similarities)
        return list(self._matches(scan, order[np.sort(np.unique(scan.labels["cad"][order], return_index=True)[1])]))

    def queries(self, outputs: Sequence[Outputs]) -> Floats:
        """A unit row in the bank's space for each crop."""
        return to_bank_space(np.stack([own[EMBEDDING] for own in outputs]), self.model.reduction)

    def believe(self, outputs: Outputs, scan: Scan) -> Belief:
        belief = Belief.from_scores(outputs) if "angles" in outputs else Belief.from_bank(scan)
        if self.refine:
            return belief
        [(azimuth, elevation, _, _)] = scan.labels[scan.nearest(1)].tolist()
        return replace(belief, azimuth=azimuth, elevation=elevation)

    def encode_boxes(self, photo: Photo, boxes: Iterable[BoxLike | None], threads: int) -> list[Encoded | SvpError]:
        encoder, crop = self.encoder(threads), self.model.description.crop
        results: list[Encoded | SvpError] = []
        for wanted in boxes:
            try:
                box = photo.checked_box(wanted)
                outputs = encoder(photo.crop(crop, box), box.width / box.height, self.category)
                results.append(Encoded(outputs, box, photo.size))
            except SvpError as error:
                results.append(error)
        return results

    def _load_and_encode(self, group: Sequence[Query], threads: int) -> list[Encoded | SvpError]:
        boxes = [box for _, box in group]

        def shrink(width: int, height: int) -> float:
            known = (Box(0, 0, width, height) if box is None or len(box) != 4 else Box(*box) for box in boxes)
            return min(min(box.width, box.height, width, height) for box in known) / (
                OVERSAMPLING * self.model.description.crop.size
            )

        try:
            photo = Photo.load(group[0][0], shrink)
        except SvpError as error:
            return [error] * len(group)
        return self.encode_boxes(photo, boxes, threads)

    def _search(self, batch: Sequence[Encoded | SvpError], top: int, keypoints: bool) -> list[Prediction | SvpError]:
        outputs = [item.outputs for item in batch if isinstance(item, Encoded)]
        scans = iter(self.bank(self.queries(outputs), top) if outputs else ())
        return [self._answer(own, next(scans), top, keypoints) if isinstance(own, Encoded) else own for own in batch]

    def _matches(self, scan: Scan, rows: np.ndarray) -> Iterator[Match]:
        for row, (azimuth, elevation, cad, view) in zip(rows, scan.labels[rows].tolist(), strict=True):
            name = self.model.description.cads[cad].name
            yield Match(name, view, azimuth, elevation, min(float(scan.similarities[row]), 1.0))

    def _answer(self, encoded: Encoded, scan: Scan, top: int, keypoints: bool) -> Prediction:
        belief = self.believe(encoded.outputs, scan)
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
            tuple(self._matches(scan, scan.nearest(top))),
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

    def required_keypoints(self) -> list[str]:
        if not self.keypoint_names:
            raise SvpError(f"{self.model.path}: has no keypoints; `make train` learns them from CAD files that do")
        return self.keypoint_names

    @cached_property
    def keypoint_names(self) -> list[str]:
        """Those of this category."""
        if self.model.keypoints is None:
            return []
        known = np.isfinite(self.model.keypoints[self._rows]).any(axis=(0, 2))
        return list(compress(self.model.description.keypoints, known))


def _load_encoder(model: Model, device: str, threads: int) -> Encoder:
    try:
        return Encoder(model.encoder(), threads, device)
    except SvpError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no narrower base
        raise SvpError(f"{model.path}: its encoder does not load: {cause_of(error)}") from error


def or_raise(result: Answer | SvpError, image: ImageLike) -> Answer:
    if not isinstance(result, SvpError):
        return result
    raise SvpError(f"{image}: {result}") if isinstance(image, str | os.PathLike) else result
