"""Save a drawing for each photo as its predictions stream past."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

from PIL import Image

from predict.batch import Outcome
from predict.draw.overlay import draw_predictions
from predict.inputs.clips import source_name
from predict.model import Model
from predict.prediction import Prediction
from viewpoint.running.atomic import atomic_path
from viewpoint.running.parallel import core_count, map_in_order

# Marks a file as our drawing, which a later run may replace. No other file is ever overwritten.
SIGNATURE = "drawn by SVP"


class Namer:
    """Names drawings after their sources: NAME.jpg, then NAME-2.jpg."""

    def __init__(self, folder: Path, suffix: str, may_replace: Callable[[Path], bool]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._suffix, self._may_replace = folder, suffix, may_replace
        self._tried, self._used = Counter[str](), set[str]()

    def __call__(self, source: Path) -> Path:
        stem = source_name(source).encode(errors="replace")[:200].decode(errors="ignore")
        while True:
            self._tried[stem] += 1
            target = self._folder / (stem + (f"-{self._tried[stem]}" if self._tried[stem] > 1 else "") + self._suffix)
            if target.name.lower() not in self._used and (not target.exists() or self._may_replace(target)):
                self._used.add(target.name.lower())
                return target


def drawing_to(folder: Path, model: Model, outcomes: Iterable[Outcome], replacing: bool = True) -> Iterator[Outcome]:
    """Pass the outcomes on. Boxes in consecutive rows of one photo share a drawing."""
    namer = Namer(folder, ".jpg", lambda path: replacing and is_our_picture(path))

    def jobs() -> Iterator[tuple[list[Outcome], Path | None]]:
        for path, group in groupby(outcomes, lambda outcome: outcome[0].path):
            own = list(group)
            yield own, namer(path) if any(isinstance(result, Prediction) for _, result in own) else None

    def draw(job: tuple[list[Outcome], Path | None]) -> list[Outcome]:
        own, target = job
        if target:
            views = [result for _, result in own if isinstance(result, Prediction)]
            save_picture(draw_predictions(model, own[0][0].path, views), target)
        return own

    return (outcome for own in map_in_order(draw, jobs(), core_count()) for outcome in own)


def save_picture(picture: Image.Image, target: Path) -> None:
    with atomic_path(target) as partial:
        picture.save(partial, "JPEG", quality=92, subsampling=0, comment=SIGNATURE)


def is_our_picture(path: Path) -> bool:
    try:
        with Image.open(path, formats=["JPEG"]) as existing:
            return existing.info.get("comment") == SIGNATURE.encode()
    except OSError:
        return False
