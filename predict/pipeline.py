"""The stages in order: crop, encode, estimate, localise. It is synchronous, and keeps nothing of its input."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from predict.categories import Categories, Category
from predict.crop import Roi, cut_out, cut_out_whole
from predict.encoder import EMBEDDING, Features
from predict.estimate.bank import BankEstimator
from predict.estimate.head import HeadEstimator
from predict.estimate.keypoints import Keypoint, locate, response_maps, viewpoint_prior
from predict.estimate.posterior import Posterior
from predict.estimate.search import Match, best_rows, products, to_bank_space
from predict.localise.vehicles import place_vehicles
from predict.model import Model
from predict.prediction import Prediction
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box, overlaps
from viewpoint.geometry.frame import Detection, Frame
from viewpoint.geometry.pose import Pose
from viewpoint.geometry.vehicles import Size
from viewpoint.running.parallel import batched

# Searching reads the whole bank, so crops share a search.
CROPS_A_SEARCH = 16
# The search for an object's box ends after so many crops, or when the box overlaps its crop by this much.
MOST_LOOKS, TIGHT = 3, 0.8
SMALLEST_FOUND = 8  # pixels


class Estimator(Protocol):
    def __call__(self, features: Features, similarities: Floats, labels: np.ndarray) -> Posterior:
        """From one crop's features, and its similarities to the bank's rows that have those labels."""


class Estimate(NamedTuple):
    posterior: Posterior
    similarities: Floats  # to the category's rows


class Pipeline:
    """Safe to share between threads."""

    estimators: tuple[str, ...] = ("bank", "head")

    def __init__(
        self, model: Model, refine: bool | None = None, category: str | None = None, device: str = "cpu"
    ) -> None:
        if model.description.estimator not in self.estimators:
            raise SvpError(f"{model.path}: its estimator, {model.description.estimator}, cannot be used for this")
        self.model, self.categories, self.encoder = model, Categories(model, category), model.encoder(device)
        self.refine = model.description.refine if refine is None else refine

    def crop(self, frame: Frame, detection: Detection) -> Roi:
        """Raises SvpError if the box does not fit, or no category can answer for it."""
        self.categories.of(detection.category)
        unboxed = detection.box is None and frame.extent == Box(0, 0, *frame.size)
        cut = cut_out_whole if unboxed and self.model.description.finds_box else cut_out
        return cut(frame, detection, self.model.description.crop)

    def __call__(
        self, rois: Sequence[Roi], threads: int = 1, top: int = 1, keypoints: bool = False
    ) -> list[Prediction]:
        rois, features = self.encode(rois, threads)
        asked = (self.categories.of(roi.detection.category) for roi in rois)
        categories = list(map(self.categories.seen_in, features, asked))
        predictions = {}
        for category in dict.fromkeys(categories):
            rows = [row for row, other in enumerate(categories) if other is category]
            for row, estimate in zip(rows, self.estimate([features[row] for row in rows], category), strict=True):
                wanted = keypoints or rois[row].camera  # they are evidence for a vehicle's metres
                found = self._keypoints(rois[row], features[row], estimate.posterior, category) if wanted else {}
                predictions[row] = self._localise(rois[row], estimate, category, top, found)
        views = place_vehicles(self.model, [predictions[row] for row in range(len(rois))])
        return [replace(view, keypoints={}) if view.keypoints and not keypoints else view for view in views]

    def encode(self, rois: Sequence[Roi], threads: int = 1) -> tuple[list[Roi], list[Features]]:
        """A whole picture whose object turns out to have a margin is cropped to it, and encoded again."""
        rois, features, pending = list(rois), list[Features]([{}] * len(rois)), list(range(len(rois)))
        for remaining in reversed(range(MOST_LOOKS)):
            heads = [self.categories.of(rois[row].detection.category).head for row in pending]
            crops, aspects = [rois[row].pixels for row in pending], [rois[row].aspect for row in pending]
            for row, encoded in zip(pending, self.encoder(crops, aspects, heads, threads), strict=True):
                features[row] = encoded
            closer = {row: roi for row in pending if remaining and (roi := self._closer(rois[row], features[row]))}
            rois, pending = [closer.get(row, roi) for row, roi in enumerate(rois)], list(closer)
        return rois, features

    def estimate(
        self, features: Sequence[Features], category: Category, left_out: Sequence[int] | None = None
    ) -> Iterator[Estimate]:
        """`left_out` gives each crop a CAD model that it may not match, for calibration."""
        estimator, labels = self._estimator(category), self.model.labels[category.rows]
        for number, similarities in enumerate(self._search(features, category)):
            if left_out and not (excluded := labels["cad"] == left_out[number]).all():
                similarities[excluded] = -2
            posterior = estimator(features[number], similarities, labels)
            if not self.refine:
                azimuth, elevation, _, _ = labels[similarities.argmax()].tolist()
                posterior = replace(posterior, azimuth=azimuth, elevation=elevation)
            yield Estimate(posterior, similarities)

    def matches(self, similarities: Floats, rows: np.ndarray, category: Category) -> list[Match]:
        cads, labels = self.model.description.cads, self.model.labels[category.rows][rows].tolist()
        return [
            Match(cads[cad].name, view, azimuth, elevation, min(similarity, 1.0))
            for (azimuth, elevation, cad, view), similarity in zip(labels, similarities[rows].tolist(), strict=True)
        ]

    def keypoint_names(self) -> list[str]:
        """Raises SvpError if there are none."""
        if names := list(dict.fromkeys(name for category in self.categories for name in category.keypoints)):
            return names
        raise SvpError(f"{self.model.path}: has no keypoints; `make train` learns them from CAD files that do")

    def _closer(self, roi: Roi, features: Features) -> Roi | None:
        if roi.whole is None or features["presence"] < 0:
            return None
        box = roi.box_in_frame(features["box"]).rounded(0)
        if min(box.width, box.height) < SMALLEST_FOUND or overlaps(box, roi.box).item() > TIGHT:
            return None
        return replace(self.crop(roi.whole, replace(roi.detection, box=box)), whole=roi.whole)

    def _estimator(self, category: Category) -> Estimator:
        description = self.model.description
        head = HeadEstimator(description.bin_widths, sum(category.elevations) / 2)
        return head if description.estimator == "head" else BankEstimator(head if description.heads else None)

    def _search(self, features: Sequence[Features], category: Category) -> Iterator[Floats]:
        for batch in batched(features, CROPS_A_SEARCH):
            if isinstance(self.model.bank, np.memmap):
                self.model.check_unchanged()
            queries = to_bank_space(np.stack([crop[EMBEDDING] for crop in batch]), self.model.reduction)
            yield from products(queries, self.model.bank[category.rows])

    def _localise(
        self, roi: Roi, estimate: Estimate, category: Category, top: int, keypoints: dict[str, Keypoint]
    ) -> Prediction:
        posterior, rows = estimate.posterior, best_rows(estimate.similarities, top)
        presence, confidence = self.model.calibration.probabilities(posterior)
        return Prediction(
            Pose.from_viewpoint(posterior.azimuth, posterior.elevation, posterior.tilt).seen_by(roi.facing),
            posterior.tilt is not None,
            confidence,
            presence,
            category.is_at_edge(posterior.elevation),
            self.model.description.cads[self.model.labels[category.rows]["cad"][rows[0]]].category,
            roi.detection,
            roi.image_size,
            tuple(self.matches(estimate.similarities, rows, category)),
            posterior.distribution,
            keypoints,
            roi.camera,
            roi.time,
            None if posterior.size is None else Size(*posterior.size.tolist()),
        )

    def _keypoints(self, roi: Roi, features: Features, posterior: Posterior, category: Category) -> dict[str, Keypoint]:
        if not category.keypoints:
            return {}
        model, maps = self.model, np.add(*response_maps(features))
        if model.keypoints is not None:
            maps += viewpoint_prior(
                posterior, model.labels[category.rows], model.keypoints[category.rows], len(maps[0])
            )
        found = dict(zip(model.description.keypoints, locate(maps, features["visible"], roi.to_frame), strict=True))
        return {name: found[name] for name in category.keypoints}
