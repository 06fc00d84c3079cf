"""What the studies share: the renders, the photos, and each method's rows for both."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from features.describing import Boxed, Describer
from predict.predictor import Predictor
from render.shard import Shard
from viewpoint.formats.photo import read_photo
from viewpoint.formats.records import Annotation
from viewpoint.geometry.angles import Floats, angle_error

Damage = Callable[[Boxed, float, np.random.Generator], Boxed]
MODERN, TRAINED = "dinov2", "SVP's model"
# Photos are reduced to this as they are read. No crop is larger.
LONGEST_BOX = 448


@dataclass(frozen=True)
class Photos:
    name: str
    labels: list[Annotation]
    predicted: Floats  # the trained model's azimuths

    @property
    def azimuths(self) -> Floats:
        return np.array([label.viewpoint for label in self.labels], float)[:, 0]

    def pictures(self, damage: Damage | None = None, amount: float = 0) -> Iterator[Boxed]:
        for number, label in enumerate(self.labels):
            photo = read_photo(label.source.path)
            box = photo.checked_box(label.detection.box)
            x1, y1, x2, y2 = map(round, box.grown(1.8).clipped(*photo.size))
            factor = max(int(max(box.width, box.height) / LONGEST_BOX), 1)
            boxed = (
                photo.picture.reduce(factor, (x1, y1, x2, y2)),
                box.shifted(-x1, -y1).scaled(1 / factor, 1 / factor),
            )
            yield damage(boxed, amount, np.random.default_rng(number)) if damage else boxed


class Testbed:
    """Methods are named by their features: pool5, fc6, fc7, hog and dinov2. Each answers with plain 1-NN."""

    def __init__(
        self, shards: Sequence[Shard], sets: Sequence[Photos], describers: Sequence[Describer], predictor: Predictor
    ) -> None:
        self.sets, self._describers, self._predictor = sets, describers, predictor
        self.azimuths = np.concatenate([shard.read("viewpoints")[:, 0] for shard in shards])
        self.cads = np.unique([s.header.cad for s in shards], return_inverse=True)[1].repeat(
            [s.header.view_count for s in shards]
        )
        self.bank = self._describe(
            "renders", lambda: (view for s in shards for view in s.pictures(range(s.header.view_count))), len(self.cads)
        )
        self.rows = {photos.name: self._describe(photos.name, photos.pictures, len(photos.labels)) for photos in sets}
        self._similarities = {
            (method, name): rows @ self.bank[method].T
            for name, by_method in self.rows.items()
            for method, rows in by_method.items()
        }

    def answers(self, method: str, photos: Photos, renders: np.ndarray | slice = slice(None)) -> Floats:
        """The azimuths, from some of the `renders` alone."""
        if method == TRAINED:
            return photos.predicted
        return self.azimuths[renders][self._similarities[method, photos.name][:, renders].argmax(axis=1)]

    def errors(self, method: str, photos: Photos, renders: np.ndarray | slice = slice(None)) -> Floats:
        return angle_error(self.answers(method, photos, renders), photos.azimuths)

    def damaged_errors(
        self, methods: Sequence[str], photos: Photos, damage: Damage, amount: float
    ) -> dict[str, Floats]:
        rows = self._describe(
            f"{damage.__name__} {amount}", lambda: photos.pictures(damage, amount), len(photos.labels)
        )
        answers = {name: self.azimuths[(queries @ self.bank[name].T).argmax(axis=1)] for name, queries in rows.items()}
        views = self._predictor.stream(photos.pictures(damage, amount))
        answers[TRAINED] = np.array([getattr(view, "azimuth", np.nan) for view in views])
        return {method: angle_error(answers[method], photos.azimuths) for method in methods}

    def _describe(self, title: str, pictures: Callable[[], Iterator[Boxed]], count: int) -> dict[str, Floats]:
        return {
            layer if len(describer.layers) > 1 else describer.name: rows
            for describer in self._describers
            for layer, rows in zip(describer.layers, describer(title, pictures(), count), strict=True)
        }
