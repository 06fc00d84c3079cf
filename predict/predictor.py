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
from predict.cropping import Cut, cut_out, load_for
from predict.encoder import EMBEDDING, Encoder, Outputs
from predict.keypoints import Keypoint, locate, response_maps, viewpoint_prior
from predict.model import Model, to_bank_space
from predict.photo import BoxLike, ImageLike, Photo
from predict.prediction import Prediction
from predict.runtime import ByThreads
from predict.search import Match, Scan, Search
from viewpoint.errors import SvpError, cause_of
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.lens import Lens
from viewpoint.running.parallel import batched, spread

DEFAULT_MODEL = Path("data/models/model.h5")
SHIPPED_MODEL = Path(__file__).with_name("vehicles.h5")
# Searching reads the whole bank, so crops share a search.
CROPS_A_SEARCH = 16
# Consecutive boxes in one picture share its decoding, up to this many.
BOXES_A_DECODE = 32
# An elevation is at the edge of the bank's within this share of their range, and this many degrees.
EDGE_SHARE, EDGE_DEGREES = 0.1, 3.0

Answer = TypeVar("Answer")
Query = tuple[ImageLike, BoxLike | None] | tuple[ImageLike, BoxLike | None, Lens | None]


class Encoded(NamedTuple):
    outputs: Outputs
    cut: Cut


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
        self,
        image: ImageLike,
        box: BoxLike | None = None,
        top: int = 1,
        keypoints: bool = False,
        lens: Lens | None = None,
    ) -> Prediction:
        """The viewpoint of the object that fills `box`, or the picture. Raises SvpError on bad input."""
        return or_raise(next(self.stream([(image, box, lens)], top, keypoints)), image)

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
        """One result for each (image, box), or with a lens too, in order and in flat memory. Errors are yielded."""
        return self.search(self.encode(queries), top, keypoints)

    def encode(self, queries: Iterable[Query]) -> Iterator[Encoded | SvpError]:
        """The first half of `stream`. Models with the same encoder and crop can share it."""
        runs = groupby(queries, lambda own: (own[0] if isinstance(own[0], str | os.PathLike) else id(own[0]), own[2:]))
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

    def encode_boxes(
        self, photo: Photo, boxes: Iterable[BoxLike | None], threads: int, lens: Lens | None = None
    ) -> list[Encoded | SvpError]:
        encoder = self.encoder(threads)
        results: list[Encoded | SvpError] = []
        for box in boxes:
            try:
                crop, cut = cut_out(photo, photo.checked_box(box), self.model.description.crop, lens)
                results.append(Encoded(encoder(crop, cut.framed.width / cut.framed.height, self.category), cut))
            except SvpError as error:
                results.append(error)
        return results

    def _load_and_encode(self, group: Sequence[Query], threads: int) -> list[Encoded | SvpError]:
        image, boxes, lens = group[0][0], [query[1] for query in group], next(iter(group[0][2:]), None)
        try:
            photo = load_for(image, boxes, self.model.description.crop)
        except SvpError as error:
            return [error] * len(group)
        return self.encode_boxes(photo, boxes, threads, lens)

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
            None if belief.tilt is None else belief.tilt + encoded.cut.roll,
            confidence,
            presence,
            not self._inner_elevations[0] < belief.elevation < self._inner_elevations[1],
            encoded.cut.box,
            encoded.cut.image_size,
            tuple(self._matches(scan, scan.nearest(top))),
            belief.distribution,
            self._keypoints(encoded, belief) if keypoints else {},
            encoded.cut.lens,
        )

    def _keypoints(self, encoded: Encoded, belief: Belief) -> dict[str, Keypoint]:
        description, (coarse, fine) = self.model.description, response_maps(encoded.outputs)
        assert self.model.keypoints is not None
        places = self.model.keypoints[self._rows]
        maps = coarse + fine + viewpoint_prior(belief, self.labels, places, fine.shape[1])
        found = locate(
            maps, encoded.outputs["visible"], description.keypoints, description.crop.window(encoded.cut.framed)
        )
        return {
            name: Keypoint(*encoded.cut.in_photo(*found[name][:2]), *found[name][2:]) for name in self.keypoint_names
        }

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
