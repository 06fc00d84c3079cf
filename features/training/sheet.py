"""A page of what the network sees."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw

from features.synthesis.samples import Sample
from viewpoint.formats.sheet import tile
from viewpoint.geometry.keypoints import side_colour
from viewpoint.running.outputs import Outputs
from viewpoint.running.terminal import log

COLUMNS, CELL = 10, 140


def write_sample_sheet(samples: Sequence[Sample], keypoints: Sequence[str], model: Path) -> None:
    outputs = Outputs(model.parent)
    with outputs.writing(path := outputs.claim(model.with_suffix(".samples.jpg"), model.name), model.name) as partial:
        tile([_cell(sample, keypoints) for sample in samples], COLUMNS, (CELL, CELL)).save(partial, "JPEG", quality=88)
    log.info("See what the network sees in %s", path)


def _cell(sample: Sample, keypoints: Sequence[str]) -> tuple[Image.Image, str]:
    picture = Image.fromarray(sample.crop).resize((CELL, CELL))
    for name, (x, y, visible) in zip(keypoints, sample.keypoints.tolist(), strict=True):
        if visible == 1:
            ImageDraw.Draw(picture).circle((x * CELL, y * CELL), 2, side_colour(name))
    caption = "az {:.0f} el {:z.0f} tilt {:z.0f}".format(*sample.angles) if sample.present else "no object"
    return picture, caption.replace("nan", "?")
