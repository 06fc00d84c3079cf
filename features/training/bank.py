"""The bank of a trained model: a bounded draw of its renders, through the exported encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from features.synthesis.catalogue import Catalogue
from features.training.split import Split
from features.training.top import EMBEDDING as VIEW_WIDTH
from predict.encoder import EMBEDDING, Encoder
from predict.estimate.search import to_bank_space
from predict.model import LABELS, Cad
from render.shard import Shard
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Crop
from viewpoint.running.parallel import core_count, map_in_order
from viewpoint.running.terminal import progress_bar

MOST_VIEWS = 2400  # a category
LOOKS, LOOKS_WEIGHT = 16, 0.3  # dimensions, and their usual length beside the view's


@dataclass(frozen=True)
class TrainedBank:
    cads: list[Cad]
    shards: list[Shard]  # one of each CAD model's
    labels: np.ndarray
    reduction: Floats
    rows: Floats
    keypoints: Floats  # (N, K, 2), as shares of the crop

    @classmethod
    def encode(cls, splits: Sequence[Split], encoder: Encoder, crop: Crop, keypoints: list[str]) -> "TrainedBank":
        catalogues = [Catalogue(split.bank, keypoints) for split in splits]
        chosen = [
            (category, int(index))
            for category, own in enumerate(catalogues)
            for index in np.sort(np.random.default_rng(0).permutation(len(own))[:MOST_VIEWS])
        ]

        def embed(choice: tuple[int, int]) -> tuple[Floats, Floats]:
            category, index = choice
            shard, row = catalogues[category].place(index)
            [(picture, box)] = shard.pictures([row])
            window, pixels = crop.window(box), catalogues[category].keypoints[index, :, :2]
            embedding = encoder([crop(picture, box)], [box.width / box.height], category)[0][EMBEDDING]
            advance(1)
            return embedding, (pixels - window[:2]) / (window.width, window.height)

        with progress_bar("Encoding the bank", len(chosen)) as advance:
            embeddings, places = map(np.stack, zip(*map_in_order(embed, chosen, core_count()), strict=True))
        shards: dict[Cad, Shard] = {}
        labels = np.empty(len(chosen), LABELS)
        for number, (category, index) in enumerate(chosen):
            shard, row = catalogues[category].place(index)
            header = shard.header
            name = splits[category].category
            shards[Cad(header.cad, header.settings["distance"], header.fingerprint, name, shard.spec)] = shard
            labels[number] = *catalogues[category].viewpoints[index], len(shards) - 1, header.first_view + row
        reduction = _reduction(embeddings, labels["cad"])
        return cls(list(shards), list(shards.values()), labels, reduction, to_bank_space(embeddings, reduction), places)


def _reduction(embeddings: Floats, cads: np.ndarray) -> Floats:
    """Keeps the half that tells the view and, of the half that tells looks, what sets the CAD models apart."""
    looks = embeddings[:, VIEW_WIDTH:]
    means = np.stack([looks[cads == cad].mean(axis=0) for cad in range(cads.max() + 1)])
    apart = np.linalg.svd(means - (shared := means.mean(axis=0)), full_matrices=False)[2][: min(len(means) - 1, LOOKS)]
    apart -= np.outer(apart @ shared, shared) / (shared @ shared)
    weight = LOOKS_WEIGHT / max(float(np.linalg.norm(looks @ apart.T, axis=1).mean()), 1e-6)
    view = np.eye(VIEW_WIDTH, embeddings.shape[1])
    return np.vstack([view, np.c_[np.zeros((len(apart), VIEW_WIDTH)), weight * apart]]).astype(np.float32)
