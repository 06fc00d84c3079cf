"""From queries on many threads to the rows that `python -m predict` gives."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from predict.app.batching import Batcher
from predict.app.drawing import describe_drawing
from predict.crop import Roi
from predict.detect.choice import Detector, load_detector
from predict.detect.finder import Finder, read_whole
from predict.jobs.outcomes import Outcome, Result, view_of
from predict.output.records import Extras, Record, to_record
from predict.pipeline import CROPS_A_SEARCH
from predict.prediction import Prediction
from predict.predictor import Predictor
from viewpoint.errors import SvpError, attempt
from viewpoint.formats.photo import ImageLike
from viewpoint.formats.records import Failure, Source
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.frame import Detection

Step = Roi | Outcome  # a crop that is still to be encoded, or its row's outcome


@dataclass(frozen=True)
class Query:
    name: str
    image: ImageLike
    detections: Sequence[Detection] | None  # None asks the detector
    camera: Camera | None = None
    top: int = 1
    keypoints: bool = False
    distribution: bool = False
    drawing: bool = False

    @property
    def needs_keypoints(self) -> bool:
        """A drawing's mesh is fitted to any that the model has."""
        return self.keypoints or self.drawing

    @property
    def source(self) -> Source:
        return Source(self.name, Path(self.name))


class Service:
    """Safe to share between threads."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self._batcher: Batcher[Query, list[Record]] = Batcher(self._answer, CROPS_A_SEARCH)

    def submit(self, query: Query) -> Future[list[Record]]:
        """A bad picture or box gives a row with an error. What the model cannot do raises SvpError."""
        if query.keypoints:
            self.predictor.pipeline.keypoint_names()
        return self._batcher.submit(query)

    @cached_property
    def _detector(self) -> Detector:
        return load_detector(self.predictor.model)

    def _answer(self, queries: list[Query], threads: int) -> list[list[Record] | Exception]:
        started: list[list[Step] | Exception] = []
        rois = defaultdict[tuple[int, bool], list[Roi]](list)
        for query in queries:
            try:
                started.append(steps := self._find(query, threads) if query.detections is None else self._crop(query))
            except Exception as error:  # it must not fail the other callers in the batch
                started.append(error)
            else:
                rois[query.top, query.needs_keypoints] += [step for step in steps if isinstance(step, Roi)]
        views = {
            id(roi): view
            for options, group in rois.items()
            for roi, view in zip(group, self.predictor.pipeline(group, threads, *options), strict=True)
        }
        return [
            begun if isinstance(begun, Exception) else self._records(query, begun, views)
            for query, begun in zip(queries, started, strict=True)
        ]

    def _crop(self, query: Query) -> list[Step]:
        detections = query.detections or ()
        crops = self.predictor.crop(query.image, query.camera, detections)
        return [
            Failure(query.source, str(crop), detection) if isinstance(crop, SvpError) else crop
            for crop, detection in zip(crops, detections, strict=True)
        ]

    def _find(self, query: Query, threads: int) -> list[Step]:
        if isinstance(frame := attempt(read_whole, query.image, query.camera), SvpError):
            return [Failure(query.source, str(frame))]
        finder = Finder(self.predictor, self._detector, top=query.top, keypoints=query.needs_keypoints)
        return [Result(query.source, view) for view in finder.views(frame, threads)] or [Result(query.source, None)]

    def _records(self, query: Query, steps: list[Step], views: dict[int, Prediction]) -> list[Record]:
        extras = Extras(
            top=query.top,
            keypoints=self.predictor.pipeline.keypoint_names() if query.keypoints else (),
            distribution=query.distribution,
            detections=query.detections is None or len(self.predictor.model.description.categories) > 1,
            headings=query.camera is not None,
            sizes=bool(self.predictor.model.description.classes),
        )
        outcomes = [Result(query.source, views[id(step)]) if isinstance(step, Roi) else step for step in steps]
        records = [to_record(outcome, extras) for outcome in outcomes]
        for record, view in zip(records, map(view_of, outcomes), strict=True) if query.drawing else ():
            record["drawing"] = view and describe_drawing(self.predictor.model, view)
        return records
