"""Save a drawing for each photo as its predictions stream past."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path

from predict.draw.overlay import draw_predictions
from predict.jobs.outcomes import Outcome, view_of
from predict.model import Model
from viewpoint.running.outputs import Outputs, named_after, one_name
from viewpoint.running.parallel import core_count, map_in_order

JPEG = {"format": "JPEG", "quality": 92, "subsampling": 0}


def drawing_to(
    folder: Path, model: Model, outcomes: Iterable[Outcome], adding: bool = False, dots: bool = True
) -> Iterator[Outcome]:
    """Pass the outcomes on. Boxes in consecutive rows of one photo share a drawing, which replaces that photo's last.

    If they are only `adding` to the boxes of an earlier run, its drawings stay.
    """
    outputs, drawn = Outputs(folder), Counter[str]()

    def jobs() -> Iterator[tuple[list[Outcome], str, Path | None]]:
        for path, group in groupby(outcomes, lambda outcome: outcome.source.path):
            rows = list(group)
            drawn[origin := one_name(path, outputs.folder)] += 1
            origin += f" {rows[0].source.place if adding else ''} {drawn[origin]}"
            wanted = folder / named_after(path, ".jpg")
            yield rows, origin, outputs.claim(wanted, origin) if any(map(view_of, rows)) else None

    def draw(job: tuple[list[Outcome], str, Path | None]) -> list[Outcome]:
        rows, origin, target = job
        if target:
            picture = draw_predictions(model, rows[0].source.path, list(filter(None, map(view_of, rows))), dots=dots)
            with outputs.writing(target, origin) as partial:
                picture.save(partial, **JPEG)  # type: ignore[arg-type]
        return rows

    return chain.from_iterable(map_in_order(draw, jobs(), core_count()))
