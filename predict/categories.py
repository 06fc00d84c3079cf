"""Which of a model's categories answers for a box."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from predict.encoder import Features
from predict.model import Model
from viewpoint.errors import SvpError

# An elevation is at the edge of the bank's within this share of their range, and this many degrees.
EDGE_SHARE, EDGE_DEGREES = 0.1, 3.0


@dataclass(frozen=True, eq=False)
class Category:
    name: str
    head: int
    rows: slice  # of the bank
    elevations: tuple[float, float]  # the least and the greatest among those rows
    keypoints: list[str]

    def is_at_edge(self, elevation: float) -> bool:
        lowest, highest = self.elevations
        margin = min(EDGE_SHARE * (highest - lowest), EDGE_DEGREES)
        return not lowest + margin < elevation < highest - margin


class Categories:
    def __init__(self, model: Model, chosen: str | None = None) -> None:
        """`chosen` answers for every box, whatever its own category."""
        self._model, description = model, model.description
        numbers = np.array([description.categories.index(cad.category) for cad in description.cads])
        ends = np.bincount(numbers[model.labels["cad"]]).cumsum().tolist()
        self._named = {
            name.lower(): self._category(name, slice(start, end))
            for name, start, end in zip(description.categories, [0, *ends], ends, strict=False)
        }
        # A bank can be searched whole, but a head knows only its own category, or the classes that it tells apart.
        self._fallback: Category | None = next(iter(self._named.values()))
        if len(self._named) > 1:
            serves_all = description.estimator != "head" or description.classes
            self._fallback = self._category("", slice(None)) if serves_all else None
        if chosen is not None:
            self._fallback = None
            self._fallback, self._named = self.of(chosen), {}

    def __iter__(self) -> Iterator[Category]:
        return iter(self._named.values()) if self._named else iter([self.of("")])

    def of(self, name: str) -> Category:
        """In any letter case, and singular or plural, as folders are called `chairs` and labels `chair`."""
        spellings = name.lower(), name.lower().removesuffix("s"), f"{name.lower()}s"
        # No exact object stands in for another.
        strict = name and self._named and self._model.description.estimator == "patches"
        if found := next(filter(None, map(self._named.get, spellings)), None if strict else self._fallback):
            return found
        fault = f"no category is named {name}" if name else "several categories"
        advice = f"choose {' or '.join(self._named)} with --category" if any(self._named) else "it has none"
        raise SvpError(f"{self._model.path}: {fault}: {advice}")

    def seen_in(self, features: Features, asked: Category) -> Category:
        """The class that the head sees, unless one was asked for."""
        if asked.name or not (classes := self._model.description.classes):
            return asked
        return self.of(classes[features["classes"].argmax()])

    def _category(self, name: str, rows: slice) -> Category:
        model, keypoints = self._model, self._model.description.keypoints
        if model.keypoints is not None:
            keypoints = list(compress(keypoints, np.isfinite(model.keypoints[rows]).any(axis=(0, 2))))
        elevations = model.labels["elevation"][rows]
        head = model.description.head_of(name)
        return Category(name, head, rows, (float(elevations.min()), float(elevations.max())), keypoints)
