"""The endless, seeded stream of training samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from torch.utils.data import Dataset

from features.synthesis.samples import Sample, Synthesiser
from features.training.settings import TrainingSettings
from predict.inputs.photos import find_photos
from predict.photo import Photo
from viewpoint.errors import SvpError
from viewpoint.formats.labels import Label, read_labels
from viewpoint.running.parallel import core_count, map_in_order

REAL_SHARE = 0.25


@dataclass(frozen=True)
class Stream(Dataset):
    """Sample n is the same in every run and after any resumption. The categories take turns."""

    synthesisers: Sequence[Synthesiser]
    seed: Sequence[int]
    real: dict[int, list[Label]] = field(default_factory=dict)  # by category

    def __getitem__(self, index: int) -> tuple[Sample, int]:
        rng, category = np.random.default_rng((*self.seed, index)), index % len(self.synthesisers)
        synthesiser, real = self.synthesisers[category], self.real.get(category)
        if real and rng.random() < REAL_SHARE:
            return synthesiser.from_photo(real[rng.integers(len(real))], rng), category
        return synthesiser.sample(rng), category


def start_worker(number: int) -> None:
    cv2.setNumThreads(0)


def background_photos(folder: Path | None) -> list[Path]:
    return [label.path for label in _readable(list(find_photos([folder])))] if folder else []


def real_photos(settings: TrainingSettings) -> dict[int, list[Label]]:
    if not settings.photos:
        return {}
    labels, names = _readable(read_labels(settings.photos, with_angles=True)), settings.categories
    if len(names) < 2:
        return {0: labels}
    if strays := [label for label in labels if label.category not in map(str.lower, names)]:
        raise SvpError(f"{strays[0].place}: the category '{strays[0].category}' is not one of {', '.join(names)}")
    return {number: [label for label in labels if label.category == name.lower()] for number, name in enumerate(names)}


def _readable(labels: list[Label]) -> list[Label]:
    """All are opened now, so that a bad one cannot end a long run halfway."""

    def problem(label: Label) -> str | None:
        try:
            if label.problem:
                raise SvpError(label.problem)
            Photo.load(label.path).checked_box(label.box)
        except SvpError as error:
            return label.complaint(error)
        return None

    if problems := [found for found in map_in_order(problem, labels, core_count()) if found]:
        raise SvpError("\n".join(problems))
    return labels
