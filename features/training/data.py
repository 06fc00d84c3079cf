"""The endless, seeded stream of training samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from torch.utils.data import Dataset

from features.synthesis.samples import Sample, Synthesiser
from features.training.settings import TrainingSettings
from predict.inputs.sources import find_photos
from predict.jobs.outcomes import Request
from viewpoint.errors import SvpError
from viewpoint.formats.labels import read_labels
from viewpoint.formats.photo import read_photo
from viewpoint.formats.records import Annotation, Failure
from viewpoint.running.parallel import core_count, map_in_order

REAL_SHARE = 0.25
Photo = TypeVar("Photo", Annotation, Request)


@dataclass(frozen=True)
class Stream(Dataset):
    """Sample n is the same in every run and after any resumption. The categories take turns."""

    synthesisers: Sequence[Synthesiser]
    seed: Sequence[int]
    real: dict[int, list[Annotation]] = field(default_factory=dict)  # by category

    def __getitem__(self, index: int) -> tuple[Sample, int]:
        rng, category = np.random.default_rng((*self.seed, index)), index % len(self.synthesisers)
        synthesiser, real = self.synthesisers[category], self.real.get(category)
        if real and rng.random() < REAL_SHARE:
            return synthesiser.from_photo(real[rng.integers(len(real))], rng), category
        return synthesiser.sample(rng), category


def start_worker(number: int) -> None:
    cv2.setNumThreads(0)


def background_photos(folder: Path | None) -> list[Path]:
    return [photo.source.path for photo in _readable(list(find_photos([folder])))] if folder else []


def real_photos(settings: TrainingSettings) -> dict[int, list[Annotation]]:
    if not settings.photos:
        return {}
    labels, names = _readable(read_labels(settings.photos)), settings.categories
    if len(names) < 2:
        return {0: labels}
    if strays := [label for label in labels if label.detection.category not in map(str.lower, names)]:
        raise SvpError(
            f"{strays[0].source.place}: the category '{strays[0].detection.category}' is not one of {', '.join(names)}"
        )
    return {
        number: [label for label in labels if label.detection.category == name.lower()]
        for number, name in enumerate(names)
    }


def _readable(photos: Sequence[Photo | Failure]) -> list[Photo]:
    """All are opened now, so that a bad one cannot end a long run halfway."""

    def checked(photo: Photo | Failure) -> Photo | Failure:
        try:
            if not isinstance(photo, Failure):
                read_photo(photo.source.path).checked_box(photo.detection.box)
        except SvpError as error:
            return Failure(photo.source, str(error))
        return photo

    results = list(map_in_order(checked, photos, core_count()))
    if failures := [str(result) for result in results if isinstance(result, Failure)]:
        raise SvpError("\n".join(failures))
    return [result for result in results if not isinstance(result, Failure)]
