"""Which CAD models of each class are kept back for validation."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from features.categories import by_category, folder_of
from features.training.settings import TrainingSettings
from render.shard import Shard
from viewpoint.errors import SvpError
from viewpoint.running.terminal import log

MODELS_TO_ONE_HELD_OUT = 8


@dataclass(frozen=True)
class Split:
    category: str  # empty where there is only one
    training: list[Shard]
    held_out: list[Shard]
    bank: list[Shard]

    @property
    def holds_out(self) -> bool:
        """A lone CAD model is both trained and validated on."""
        return self.held_out != self.training

    @property
    def validated_on(self) -> str:
        return f"{'held-out' if self.holds_out else 'trained-on'} {self.category or 'models'}"


def split_shards(shards: Sequence[Shard], settings: TrainingSettings) -> list[Split]:
    names = sorted({shard.header.cad for shard in shards})
    for pattern in (*settings.hold_out, *settings.bank):
        if not _matching(names, [pattern]):
            raise SvpError(f"no rendered CAD model matches '{pattern}'; their names are like '{names[0]}'")
    return [_split(name, members, settings) for name, members in by_category(shards, settings.categories).items()]


def learnt_classes(shards: Sequence[Shard]) -> list[str]:
    """The top folders, if every CAD model is in one with others. A folder for each model is no set of classes."""
    counts = Counter(map(folder_of, {shard.header.cad for shard in shards}))
    return sorted(counts) if len(counts) > 1 and "" not in counts and min(counts.values()) > 1 else []


def _split(category: str, shards: Sequence[Shard], settings: TrainingSettings) -> Split:
    names = sorted({shard.header.cad for shard in shards}, key=lambda name: zlib.crc32(name.encode(errors="replace")))
    held_out = _matching(names, settings.hold_out) or set(names[1::MODELS_TO_ONE_HELD_OUT])
    if not (training := set(names) - held_out):
        raise SvpError(f"every CAD model of {category or 'the renders'} is held out, which leaves none to train on")
    if not held_out:
        log.warning("%s is the only CAD model, so validation and confidence come from the model trained on", names[0])
    log.info("Training on %d %s, validating on %d", len(training), category or "CAD models", len(held_out or training))
    groups = training, held_out or training, _matching(sorted(training), settings.bank) or training
    return Split(category, *([shard for shard in shards if shard.header.cad in group] for group in groups))


def _matching(names: Sequence[str], patterns: Sequence[str]) -> set[str]:
    """A pattern may leave out a name's folders."""
    return {
        name
        for name in names
        for pattern in patterns
        if fnmatchcase(f"/{name.lower()}", f"*/{pattern.lower().removesuffix('.blend')}")
    }
