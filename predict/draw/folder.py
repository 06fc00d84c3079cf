"""Save a drawing for each photo as its predictions stream past."""

from collections.abc import Iterable, Iterator
from itertools import count, groupby
from pathlib import Path

from PIL import Image

from predict.batch import Outcome
from predict.draw.overlay import draw_predictions
from predict.model import Model
from predict.prediction import Prediction
from viewpoint.atomic import atomic_path

# Marks a JPEG as our drawing, which a later run may replace. No other file is ever overwritten.
SIGNATURE = b"drawn by SVP"


def drawing_to(folder: Path, model: Model, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """Pass the outcomes on. Boxes in consecutive rows of one photo share a drawing, NAME.jpg or NAME-2.jpg."""
    folder.mkdir(parents=True, exist_ok=True)
    used: set[str] = set()
    for path, group in groupby(outcomes, lambda outcome: outcome[0].path):
        own = list(group)
        if predictions := [result for _, result in own if isinstance(result, Prediction)]:
            stem = path.stem.encode(errors="replace")[:200].decode(errors="ignore")
            targets = (folder / (f"{stem}-{number}.jpg" if number > 1 else f"{stem}.jpg") for number in count(1))
            target = next(name for name in targets if name.name.lower() not in used and _is_free(name))
            used.add(target.name.lower())
            with atomic_path(target) as partial:
                draw_predictions(model, path, predictions).save(
                    partial, "JPEG", quality=92, subsampling=0, comment=SIGNATURE
                )
        yield from own


def _is_free(path: Path) -> bool:
    try:
        with Image.open(path, formats=["JPEG"]) as existing:
            return existing.info.get("comment") == SIGNATURE
    except OSError as error:
        return isinstance(error, FileNotFoundError)
