"""python -m predict.views"""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import click

from predict.inputs.sources import find_photos
from predict.jobs.job import DetectorSettings, Job
from predict.jobs.options import category_option, model_option
from predict.jobs.outcomes import Outcome, status_of, view_of
from predict.output.records import Extras
from predict.prediction import Prediction, Status
from predict.predictor import Predictor
from predict.views import relative_rotation, side_name
from predict.views.sorting import is_sorted, sort_photos
from predict.views.walkaround import walk_around
from viewpoint.errors import SvpError
from viewpoint.running.commands import run_command
from viewpoint.running.terminal import log, printable

photos_argument = click.argument("photos", type=Path, nargs=-1, required=True, help="Photos, or folders of them.")
main_option = click.option("--main", is_flag=True, help="They are whole photos: find each one's main vehicle.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")

app = click.Group(help="Things to do with the viewpoints of photos.")


@app.command()
@photos_argument
@click.argument("target", type=Path, help="The folder to sort into.")
@click.option("--bins", type=click.IntRange(2, 360), show_default="8 named sides", help="Bins of azimuth.")
@click.option("--link", is_flag=True, help="Make symbolic links, not copies.")
@main_option
@model_option
@category_option
def sort(
    photos: Sequence[Path],
    target: Path,
    bins: int | None,
    link: bool,
    main: bool,
    model: Path | None,
    category: str | None,
) -> None:
    """Copy photos into a folder for each view, and draw a gallery of them."""
    if inside := [path for path in photos if path.is_dir() and path.resolve() == target.resolve()]:
        raise SvpError(f"{inside[0]}: name another folder to sort into")
    job = _job(main, model, category)
    unsorted = (item for item in find_photos(photos) if not is_sorted(item.source.path, target))
    for name, paths in sort_photos(job.outcomes(unsorted), target, bins, link).items():
        print(f"{len(paths):>7,}  {name}")
    log.info("See the gallery in %s", target)
    job.raise_failures()


@app.command()
@photos_argument
@json_option
@main_option
@model_option
@category_option
def walk(photos: Sequence[Path], as_json: bool, main: bool, model: Path | None, category: str | None) -> None:
    """Put each folder's photos of one vehicle in walk-around order, and say which sides are missing."""
    job = _job(main, model, category)
    for folder, outcomes in groupby(job.outcomes(find_photos(photos)), lambda outcome: str(outcome.source.path.parent)):
        tour = walk_around(outcomes)
        if as_json:
            shown = [
                {"image": image, "azimuth": round(at, 2) % 360, "side": side_name(at)} for image, at in tour.photos
            ]
            print(json.dumps({"folder": folder, "photos": shown, "missing": tour.missing, "rejected": tour.rejected}))
            continue
        lines = [f"{folder}: " + (f"missing {', '.join(tour.missing)}" if tour.missing else "every side is there")]
        lines += [f"  {azimuth:5.0f}°  {side_name(azimuth):<11}  {image}" for image, azimuth in tour.photos]
        lines += [f"          {'rejected':<11}  {image}" for image in tour.rejected]
        print(*map(printable, lines), sep="\n")
    job.raise_failures()


@app.command()
@click.argument("first", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("second", type=click.Path(dir_okay=False, path_type=Path))
@json_option
@main_option
@model_option
@category_option
def relative(first: Path, second: Path, as_json: bool, main: bool, model: Path | None, category: str | None) -> None:
    """Give the rotation between two views of one vehicle."""
    turn = relative_rotation(*_objects(_job(main, model, category).outcomes(find_photos([first, second]))))
    if as_json:
        print(json.dumps(turn._asdict() | {"rotation": turn.rotation.tolist()}))
    else:
        print(f"azimuth {turn.azimuth:+.1f}°, elevation {turn.elevation:+.1f}°, in all {turn.angle:.1f}°")
        print(
            f"confidence {turn.confidence:.2f}",
            *(" ".join(f"{v:7.4f}" for v in row) for row in turn.rotation),
            sep="\n",
        )


@app.command()
@click.argument("photo", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--top", type=click.IntRange(1), default=5, help="How many to list.")
@json_option
@main_option
@model_option
@category_option
def nearest(photo: Path, top: int, as_json: bool, main: bool, model: Path | None, category: str | None) -> None:
    """List the CAD models that are most like a photo, each with its nearest render."""
    job = _job(main, model, category)
    [view] = _objects(job.outcomes(find_photos([photo])))
    for match in job.predictor.nearest_cads(photo, view.detection)[:top]:
        line = f"{match.similarity:.3f}  {match.cad}  (azimuth {match.azimuth:.0f}°, elevation {match.elevation:.0f}°)"
        print(json.dumps(vars(match)) if as_json else printable(line))


def _job(main: bool, model: Path | None, category: str | None) -> Job:
    return Job(Predictor.load(model, category=category), Extras(), main, DetectorSettings(main=True), remedy="--main")


def _objects(outcomes: Iterator[Outcome]) -> list[Prediction]:
    found = []
    for outcome in list(outcomes):
        if status_of(outcome) is Status.ERROR:  # it has been reported
            raise click.exceptions.Exit(1)
        if not (view := view_of(outcome)) or view.status is Status.NO_OBJECT:
            raise SvpError(f"{outcome.source.name}: it shows no whole object")
        found.append(view)
    return found


def main() -> None:
    run_command(app, extra="detect")


if __name__ == "__main__":
    main()
