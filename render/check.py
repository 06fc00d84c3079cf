"""python -m render.check: each model's front, side and rear on a sheet, with what was decided about it."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
from PIL import Image, ImageDraw, ImageFont

from render.__main__ import cad_argument, orient_option, scheduler_option, workers_option
from render.contact_sheet import write_pages
from render.import_report import ImportReport, remarks
from render.job import RenderReport, render_folder
from render.orientation import advice
from render.recognition import Basis
from render.settings import RenderSettings
from render.shard import Shard
from viewpoint.formats.sheet import INK, PAPER
from viewpoint.running.commands import run_command
from viewpoint.running.terminal import log

NAME = "orientations.jpg"
SIDES = ("front", "left side", "rear")
RED = (190, 30, 20)


@click.command()
@cad_argument
@click.argument("folder", type=Path, default=Path("data/check"), help="The folder for the sheet.")
@orient_option
@scheduler_option
@workers_option
def check(cad: Path, folder: Path, orient_with: str, scheduler: str | None, workers: int | None) -> None:
    """Show how each CAD model will stand, before rendering it in full."""
    report = check_folder(cad, folder, orient_with, scheduler, workers)
    if report.shards:
        log.info("See %s", report.sheets[0])
    report.raise_failures()


def check_folder(
    cad: Path,
    folder: Path,
    orient_with: str = RenderSettings.orient_with,
    scheduler: str | None = None,
    workers: int | None = None,
) -> RenderReport:
    """The failures are the models that `make renders` would leave out."""
    settings = RenderSettings(90, (12,), colour=True, orient_with=orient_with, keep_doubtful=True)
    report = render_folder(cad, folder / ".views", settings, workers, scheduler)
    models = [[shard] for shard in report.shards]
    sheets = write_pages(models, lambda model: _row(model[0]), len(SIDES) + 1, folder / NAME)
    for header in (shard.header for shard in report.shards):
        if (imported := ImportReport(**header.findings)).basis == Basis.DOUBTFUL:
            source = report.sources[header.cad]
            line = advice(source, imported.orientation)
            report.failures[source] = f"it is not clear which way it faces. If the sheet is right, {line}"
    return replace(report, sheets=sheets)


def _row(shard: Shard) -> Iterator[tuple[Image.Image, str]]:
    for (picture, _), side in zip(shard.pictures(range(len(SIDES)), backdrop=225), SIDES, strict=True):
        yield picture, side
    imported, card = ImportReport(**shard.header.findings), Image.new("RGB", picture.size, PAPER)
    unsure = imported.basis in {Basis.DOUBTFUL, Basis.UNRECOGNISED}
    paragraphs = [(shard.header.cad, INK), (str(imported), RED if unsure else INK)]
    draw, font, y = ImageDraw.Draw(card), ImageFont.load_default(13), 2
    for text, colour in paragraphs + [(remark, RED) for remark in remarks(shard.header)]:
        lines = textwrap.wrap(text, 38, max_lines=4)
        draw.multiline_text((4, y), "\n".join(lines), colour, font, spacing=3)
        y += 16 * len(lines) + 6
    yield card, ""


def main() -> None:
    run_command(check, extra="render")


if __name__ == "__main__":
    main()
