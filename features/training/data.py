"""The endless, seeded stream of training samples."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from torch.utils.data import Dataset

from features.synthesis.samples import Sample, Synthesiser
from predict.inputs.sources import find_photos
from predict.jobs.outcomes import Request
from viewpoint.errors import SvpError
from viewpoint.formats.labels import read_labels
from viewpoint.formats.photo import read_photo
from viewpoint.formats.records import Annotation, Failure
from viewpoint.running.parallel import core_count, map_in_order

REAL_SHARE = 0.25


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

    def first(self, count: int) -> list[Sample]:
        return [self[index][0] for index in range(count)]


def background_photos(folder: Path | None) -> list[Path]:
    return [photo.source.path for photo in _readable(list(find_photos([folder])))] if folder else []


def real_photos(path: Path | None, categories: Sequence[str]) -> dict[int, list[Annotation]]:
    """By the number of their category. If there is only one, all are taken to be of it."""
    numbers, photos = {name.lower(): number for number, name in enumerate(categories)}, defaultdict(list)
    for label in _readable(read_labels(path)) if path else []:
        if (name := label.detection.category) not in numbers and len(numbers) > 1:
            raise SvpError(f"{label.source.place}: the category '{name}' is not one of {', '.join(categories)}")
        photos[numbers.get(name, 0)].append(label)
    return photos


def _readable[Photo: (Annotation, Request)](photos: Sequence[Photo | Failure]) -> list[Photo]:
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
