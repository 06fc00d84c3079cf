"""What the studies share: the renders, the photos, and each method's rows for both."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from features.describing import Boxed, Describer
from predict.photo import Photo
from predict.predictor import Predictor
from render.shard import Shard
from viewpoint.formats.labels import Label
from viewpoint.geometry.angles import Floats, angle_error

Damage = Callable[[Boxed, float, np.random.Generator], Boxed]
MODERN, TRAINED = "dinov2", "SVP's model"
# Photos are reduced to this as they are read. No crop is larger.
LONGEST_BOX = 448


@dataclass(frozen=True)
class Photos:
    name: str
    labels: list[Label]

    @property
    def azimuths(self) -> Floats:
        return np.array([label.azimuth for label in self.labels])

    def pictures(self, damage: Damage | None = None, amount: float = 0) -> Iterator[Boxed]:
        for number, label in enumerate(self.labels):
            photo = Photo.load(label.path)
            box = photo.checked_box(label.box)
            x1, y1, x2, y2 = map(round, box.grown(1.8).clipped(*photo.size))
            factor = max(int(max(box.width, box.height) / LONGEST_BOX), 1)
            boxed = (
                photo.picture.reduce(factor, (x1, y1, x2, y2)),
                box.shifted(-x1, -y1).scaled(1 / factor, 1 / factor),
            )
            yield damage(boxed, amount, np.random.default_rng(number)) if damage else boxed


class Laboratory:
    """Methods are named by their features: pool5, fc6, fc7, hog and dinov2. Each answers with plain 1-NN."""

    def __init__(
        self, shards: Sequence[Shard], sets: Sequence[Photos], describers: Sequence[Describer], predictor: Predictor
    ) -> None:
        self.sets, self._describers, self._predictor = sets, describers, predictor
        self.azimuths = np.concatenate([shard.read("viewpoints")[:, 0] for shard in shards])
        self.cads = np.unique([s.header.cad for s in shards for _ in range(s.header.view_count)], return_inverse=True)[
            1
        ]
        self.bank = self._describe(
            "renders", lambda: (own for s in shards for own in s.pictures(range(s.header.view_count))), len(self.cads)
        )
        self.rows = {own.name: self._describe(own.name, own.pictures, len(own.labels)) for own in sets}
        self._similarities = {
            (method, name): rows @ self.bank[method].T
            for name, own in self.rows.items()
            for method, rows in own.items()
        }

    def answers(self, method: str, photos: Photos, renders: np.ndarray | slice = slice(None)) -> Floats:
        """The azimuths, from some of the `renders` alone."""
        if method == TRAINED:
            return self._predicted(photos.pictures())
        return self.azimuths[renders][self._similarities[method, photos.name][:, renders].argmax(axis=1)]

    def errors(self, method: str, photos: Photos, renders: np.ndarray | slice = slice(None)) -> Floats:
        return angle_error(self.answers(method, photos, renders), photos.azimuths)

    def damaged_errors(
        self, methods: Sequence[str], photos: Photos, damage: Damage, amount: float
    ) -> dict[str, Floats]:
        rows = self._describe(
            f"{damage.__name__} {amount}", lambda: photos.pictures(damage, amount), len(photos.labels)
        )
        answers = {name: self.azimuths[(own @ self.bank[name].T).argmax(axis=1)] for name, own in rows.items()}
        answers[TRAINED] = self._predicted(photos.pictures(damage, amount))
        return {method: angle_error(answers[method], photos.azimuths) for method in methods}

    def _predicted(self, pictures: Iterator[Boxed]) -> Floats:
        return np.array([getattr(view, "azimuth", np.nan) for view in self._predictor.stream(pictures)])

    def _describe(self, title: str, pictures: Callable[[], Iterator[Boxed]], count: int) -> dict[str, Floats]:
        return {
            layer if len(describer.layers) > 1 else describer.name: rows
            for describer in self._describers
            for layer, rows in zip(describer.layers, describer(title, pictures(), count), strict=True)
        }
