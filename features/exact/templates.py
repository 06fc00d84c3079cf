"""Encode an object's renders into templates, in the directions of feature space that a photo disturbs least."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from features.cache import Cache
from features.encoding import runtime_device
from features.exact.scenes import among_clutter, photographed
from features.exact.views import TURNS, Renders, patch_points
from predict.encoder import Encoder
from predict.estimate.search import to_bank_space
from predict.exact.shape import Shape
from predict.exact.solver import Placement
from predict.exact.templates import Templates, patches_of
from render.shard import on_backdrop
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import BACKDROP, Crop, Pixels
from viewpoint.running.parallel import batched
from viewpoint.running.terminal import Advance
from viewpoint.running.workers import Workers

VIEWS_A_TASK = 12
# One render in so many is also encoded as a synthetic photo.
PHOTO_EVERY = 3
# The share of the mean variance that is added before whitening, and the power of its spread that each axis keeps.
SHRINKAGE, KEPT_SPREAD = 0.3, 0.5
_LOADING = threading.Lock()


class _Encoded(NamedTuple):
    view: int
    placement: Placement
    points: Floats
    patches: Floats
    photo_patches: Floats | None


@dataclass(frozen=True)
class PatchEncoder:
    """Small enough to send with every task: each process loads the network once for itself."""

    cache: Cache  # it holds the exported encoder
    crop: Crop
    device: str

    def __call__(self, crop: Pixels) -> Floats:
        with _LOADING:
            encoder = _loaded(self)
        return patches_of(encoder([crop], [1])[0], len(crop))


def make_templates(
    renders: Renders, encode: PatchEncoder, photos: Sequence[Path], dimensions: int, workers: Workers
) -> tuple[Templates, np.ndarray]:
    """Also returns the render that each came from."""
    parts, done = list(batched(range(renders.count), VIEWS_A_TASK)), list[_Encoded]()
    name = renders.shards[0].header.cad
    tasks = [(renders, numbers, encode, photos) for numbers in parts]
    workers.run(f"Encoding {name}", _encode, tasks, list(map(len, parts)), lambda _, some: done.extend(some))
    done = sorted((item for item in done if len(item.points)), key=lambda item: item.view)
    pairs = [(item.patches, item.photo_patches) for item in done if item.photo_patches is not None]
    if not pairs:
        raise SvpError(f"{name}: it is too thin to be seen")
    changes = np.concatenate([photo.astype(np.float32) - clean for clean, photo in pairs])
    sample = np.concatenate([item.patches[number % 10 :: 10] for number, item in enumerate(done)], dtype=np.float32)
    reduction, mean = fit_whitening(sample, changes, dimensions), sample.mean(axis=0)
    templates = Templates(
        np.array([item.placement.R for item in done]),
        np.array([item.placement.radius for item in done]),
        np.cumsum([0, *(len(item.points) for item in done)]),
        np.concatenate([item.points for item in done], dtype=np.float32),
        np.concatenate([to_bank_space((item.patches - mean) @ reduction.T, None) for item in done]),
        reduction,
        mean + changes.mean(axis=0),
    )
    return templates, np.array([item.view for item in done])


def fit_whitening(patches: Floats, changes: Floats, dimensions: int) -> Floats:
    """Linear discriminant analysis: the (D, C) axes along which patches differ most, and photos change them least."""
    variances, axes = np.linalg.eigh(np.cov(changes, rowvar=False, dtype=np.float32))
    whitening = axes / np.sqrt(variances.clip(0) + SHRINKAGE * variances.mean())
    variances, axes = np.linalg.eigh(whitening.T @ np.cov(patches, rowvar=False, dtype=np.float32) @ whitening)
    spreads = np.sqrt(variances[-dimensions:].clip(1e-3 * variances.max()))
    return np.ascontiguousarray((whitening @ axes[:, -dimensions:] * spreads ** (KEPT_SPREAD - 1)).T, np.float32)


def _encode(task: tuple[Renders, list[int], PatchEncoder, Sequence[Path]], advance: Advance) -> list[_Encoded]:
    renders, numbers, encode, photos = task
    shape, done = Shape.of(renders.mesh()), []
    for index, view in enumerate(renders.turned(numbers, shape)):
        number, placement, image, mask = view
        (kept, points), photo = patch_points(shape, placement), None
        if index % (PHOTO_EVERY * TURNS) == 0:
            rng = np.random.default_rng(number)
            scene = among_clutter(shape.view(placement), *view.layers, photos, rng)
            photo = encode(photographed(scene, rng))[kept].astype(np.float16)
        clean = encode(np.asarray(on_backdrop(image, mask, BACKDROP)))[kept].astype(np.float16)
        done.append(_Encoded(number, placement, points, clean, photo))
        advance(int(index % TURNS == 0))
    return done


@lru_cache(1)
def _loaded(job: PatchEncoder) -> Encoder:
    onnx = job.cache["encoder"].tobytes()
    return Encoder(onnx, False, runtime_device(onnx, job.crop, job.device, has_heads=False))
