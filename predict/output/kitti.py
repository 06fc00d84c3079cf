"""KITTI labels: a file for each photo or, in the tracking format, for each clip or sequence."""

import io
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from predict.jobs.outcomes import Outcome, view_of
from predict.prediction import Status
from viewpoint.errors import SvpError
from viewpoint.formats.kitti import format_object
from viewpoint.formats.photo import is_picture
from viewpoint.formats.records import Failure, Source
from viewpoint.running.atomic import sole_writer
from viewpoint.running.outputs import Outputs, named_after, one_name


def write_kitti(folder: Path, outcomes: Iterable[Outcome], pictures: Iterable[Source] = ()) -> None:
    """KITTI has no place for a row that failed or holds no object, so those are left out.

    Its evaluator wants a file for every one of the `pictures`, with objects or without.
    """
    with sole_writer(folder):
        outputs, written, done, clashes = Outputs(folder), dict[Path, Path](), set[Path](), list[str]()

        def write(subject: Path, rows: Iterable[Outcome]) -> None:
            target, origin = folder / named_after(subject, ".txt"), one_name(subject, outputs.folder)
            earlier, lines = target.read_text("utf-8") if outputs.owns(target) else "", io.StringIO()
            has_failed = False
            for row in rows:  # a clip's outcomes are too many to keep
                lines.write(_line(row))
                has_failed |= isinstance(row, Failure)
            text = lines.getvalue()
            # A picture that has become unreadable keeps the labels that it had.
            is_worse = has_failed and text.count("\n") < earlier.count("\n")
            if written.get(target, subject) != subject or (subject.exists() and _is_another_s(target, origin, outputs)):
                clashes.append(f"{subject}: {target} holds another picture's labels; give each folder its own --output")
            elif target in written or not is_worse:
                with outputs.writing(target, origin) as partial:
                    partial.write_text(earlier * (target in written) + text, "utf-8")
                written[target] = subject
            done.add(subject)

        for subject, group in groupby(outcomes, lambda outcome: _subject(outcome.source)):
            write(subject, group)
        for subject in dict.fromkeys(_subject(picture) for picture in pictures):
            if subject not in done:
                write(subject, [])
    if clashes:
        raise SvpError("\n".join(clashes))


def _subject(source: Source) -> Path:
    """What a file stands for: a photo, a clip, or the folder of a numbered picture."""
    is_still = is_picture(source.path) or not (source.path.suffix or source.path.is_dir())
    return source.path.parent if source.frame is not None and is_still else source.path


def _is_another_s(target: Path, origin: str, outputs: Outputs) -> bool:
    earlier = outputs.origin_of(target)
    return bool(earlier and earlier != origin and (outputs.folder / earlier).exists())


def _line(outcome: Outcome) -> str:
    if not (view := view_of(outcome)) or view.status is Status.NO_OBJECT:
        return ""
    frame, found = outcome.source.frame, replace(view.detection, category=view.detection.category or view.category)
    return format_object(found, frame, view.azimuth, view.heading, view.cuboid, view.confidence) + "\n"
