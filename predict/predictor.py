"""The pipeline for Python programs: any kind of picture in, on all cores."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from predict.crop import Roi, shrink_for
from predict.encoder import GPU_BATCH
from predict.estimate.search import Match
from predict.model import Model, find_model
from predict.pipeline import CROPS_A_SEARCH, Pipeline
from predict.prediction import Prediction
from viewpoint.errors import SvpError, attempt
from viewpoint.formats.photo import ImageLike, read_photo
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.frame import Detection
from viewpoint.running.parallel import spread_batches, threads_for_one
from viewpoint.running.terminal import log

# Consecutive boxes in one picture share its decoding, up to this many.
BOXES_A_DECODE = 32

type BoxLike = Sequence[float] | np.ndarray | Detection | None
Query = tuple[ImageLike, BoxLike] | tuple[ImageLike, BoxLike, Camera | None]
Cropped = Roi | SvpError


class _Photo(NamedTuple):
    """Not yet decoded."""

    image: ImageLike
    camera: Camera | None
    detections: list[Detection | SvpError]


class Predictor:
    """Safe to share between threads."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.model = pipeline, pipeline.model

    def __repr__(self) -> str:
        return f"<Predictor of {self.model}>"

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        refine: bool | None = None,
        category: str | None = None,
        device: str = "cpu",
    ) -> "Predictor":
        """Open a model file, or 'shipped': by default data/models/model.h5 if it is there, else the shipped model.

        `refine=False` asks for plain 1-NN. `category` chooses one of the model's classes for every box.
        `device` is cpu, cuda or cuda:N.
        """
        model, kind = Model(find_model(path)), Pipeline
        if model.description.estimator == "patches":
            from predict.exact.pipeline import ExactPipeline  # it imports OpenCV, which is slow

            kind = ExactPipeline
        pipeline = kind(model, refine, category, device)
        # A choice that was made for the caller is shown even where logging has not been set up.
        level = logging.WARNING if path is None and not log.isEnabledFor(logging.INFO) else logging.INFO
        log.log(level, "Model: %s%s", pipeline.model, f", on {device}" if pipeline.encoder.on_gpu else "")
        return cls(pipeline)

    def predict(
        self, image: ImageLike, box: BoxLike = None, top: int = 1, keypoints: bool = False, lens: Camera | None = None
    ) -> Prediction:
        """The viewpoint of the object that fills `box`, or the picture. Raises SvpError on bad input."""
        return or_raise(next(self.stream([(image, box, lens)], top, keypoints)), image)

    def predict_batch(
        self, images: Sequence[ImageLike], boxes: Sequence[BoxLike] | None = None, top: int = 1, keypoints: bool = False
    ) -> list[Prediction]:
        """Like `predict` for each image, on all cores."""
        queries = zip(images, repeat(None, len(images)) if boxes is None else boxes, strict=True)
        return list(map(or_raise, self.stream(queries, top, keypoints), images))

    def stream(
        self, queries: Iterable[Query], top: int = 1, keypoints: bool = False
    ) -> Iterator[Prediction | SvpError]:
        """One result for each (image, box), or with a camera too, in order and in flat memory. Errors are yielded."""
        if top < 1:
            raise SvpError(f"top must be at least 1, not {top}")
        if keypoints:
            self.pipeline.keypoint_names()

        def work(batch: list[_Photo | Cropped], threads: int) -> list[Prediction | SvpError]:
            cropped = [roi for item in batch for roi in (self.crop(*item) if isinstance(item, _Photo) else [item])]
            views = iter(self.pipeline([roi for roi in cropped if isinstance(roi, Roi)], threads, top, keypoints))
            return [next(views) if isinstance(roi, Roi) else roi for roi in cropped]

        size = GPU_BATCH if self.pipeline.encoder.on_gpu else CROPS_A_SEARCH
        return chain.from_iterable(spread_batches(work, self._taken(queries), size))

    def nearest_cads(self, image: ImageLike, box: BoxLike = None) -> list[Match]:
        """For each CAD model of the object's class, the render that is most like it, nearest first."""
        pipeline, roi = self.pipeline, or_raise(self.crop(image, None, [_to_detection(box)])[0], image)
        _, features = pipeline.encode([roi], threads_for_one())
        category = pipeline.categories.seen_in(features[0], pipeline.categories.of(roi.detection.category))
        [(_, similarities)] = pipeline.estimate(features, category)
        order = np.argsort(-similarities)
        firsts = np.unique(self.model.labels[category.rows]["cad"][order], return_index=True)[1]
        return pipeline.matches(similarities, order[np.sort(firsts)], category)

    def crop(
        self, image: ImageLike, camera: Camera | None, detections: Sequence[Detection | SvpError]
    ) -> list[Cropped]:
        """The pipeline's input for each detection, or why there is none, from one decoding of the picture."""
        boxes = [detection.box for detection in detections if isinstance(detection, Detection)]
        frame = attempt(read_photo, image, shrink_for(boxes, self.model.description.crop))
        if isinstance(frame, SvpError):
            return [frame] * len(detections)
        frame = replace(frame, camera=camera or frame.camera)
        return [
            detection if isinstance(detection, SvpError) else attempt(self.pipeline.crop, frame, detection)
            for detection in detections
        ]

    def _taken(self, queries: Iterable[Query]) -> Iterator[_Photo | Cropped]:
        """Files wait for a worker. Anything else is cropped at once, as its owner may refill it for the next query."""
        waiting = None
        for image, box, *rest in queries:
            photo = _Photo(image, next(iter(rest), None), [attempt(_to_detection, box)])
            named = isinstance(image, str | os.PathLike | bytes)
            if waiting and named and waiting[:2] == photo[:2] and len(waiting.detections) < BOXES_A_DECODE:
                waiting.detections.extend(photo.detections)
                continue
            taken = [] if named else self.crop(*photo)
            yield from [waiting, *taken] if waiting else taken
            waiting = photo if named else None
        if waiting:
            yield waiting


def or_raise[Answer](result: Answer | SvpError, image: ImageLike) -> Answer:
    if not isinstance(result, SvpError):
        return result
    raise SvpError(f"{image}: {result}") if isinstance(image, str | os.PathLike) else result


def _to_detection(box: BoxLike) -> Detection:
    if box is None or isinstance(box, Detection):
        return box or Detection()
    if len(box) != 4:
        raise SvpError(f"a box is (x1, y1, x2, y2), but this one has {len(box)} values")
    return Detection(Box(*map(float, box)))
