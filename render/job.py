"""Render a folder of CAD files: the stage's entry point."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

from render.contact_sheet import write_contact_sheet
from render.daylight import PANORAMAS
from render.import_report import log_reports
from render.integrity import find_damaged, record_intact
from render.orientation import StatedOrientations
from render.plan import STALE_FOLDER, WORK_FOLDER, ShardTask, plan_model, set_aside_stale
from render.recognition import check_recogniser, recogniser_path
from render.settings import Engine, RenderSettings
from render.shard import PANORAMA_FOLDER, UNFINISHED, Shard
from render.sources import SUFFIXES, USD_SUFFIXES, CadFile, find_cad_files, open_archives
from render.worker import run_in_blender
from viewpoint.errors import SvpError, cause_of
from viewpoint.running.atomic import sole_writer
from viewpoint.running.parallel import core_count
from viewpoint.running.terminal import Advance, log
from viewpoint.running.workers import Workers, start_workers

# One prepares a view while the other traces. More would only fill the card's memory with copies of scenes.
BLENDERS_A_GPU = 2


@dataclass(frozen=True)
class RenderReport:
    shards: list[Shard]  # of the models that are complete
    views_rendered: int  # by this run
    failures: dict[Path, str]  # the cause, by CAD file
    sources: dict[str, Path]  # by model
    sheets: list[Path]  # the pages that show what was rendered

    def raise_failures(self) -> None:
        if self.failures:
            raise SvpError("\n".join(f"{source}: {cause}" for source, cause in self.failures.items()))


def render_folder(
    cad: Path | str,
    renders: Path | str,
    settings: RenderSettings | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> RenderReport:
    """Render whatever is missing or stale. A model that fails is reported, and costs the others nothing."""
    found, folder, settings = find_cad_files(Path(cad)), Path(renders).absolute(), settings or RenderSettings()
    if recogniser := recogniser_path(settings.orient_with):
        check_recogniser(recogniser)
    with sole_writer(folder), start_workers(workers or core_count(), scheduler) as pool, _work_folder(folder) as work:
        files, failures = open_archives(found, work / "unpacked")
        files = _without_usd_parts(files, pool)
        if not (files or failures):
            raise SvpError(f"{cad}: no CAD files here ({' '.join(SUFFIXES)})")
        tasks, causes = _plan(files, folder, settings)
        # A finished job needs no engine, and stays finished on a machine with no GL.
        pending = _pending(tasks, folder)
        engine, device = _working_engine(settings.engine, pool) if pending else (settings.engine, "")
        if engine is not settings.engine:
            tasks, causes = _plan(files, folder, replace(settings, engine=engine))
        if engine is Engine.CYCLES and device.startswith("GPU") and not (workers or scheduler):
            pool.count = min(pool.count, BLENDERS_A_GPU)
        (folder / UNFINISHED).touch()
        if moved := set_aside_stale(folder, tasks):
            log.info("Moved %d shards that this job cannot use to %s", moved, folder / STALE_FOLDER)
        pending = _pending(tasks, folder) if pending else []
        causes |= _run(pending, pool)
        complete = [task for task in tasks if task.header.cad not in causes]
        set_aside_stale(folder, complete)  # part of a model would stop `make model`
        record_intact(folder, [task.target for task in complete])
        if complete and settings.varied:
            _add_panoramas(folder, pool)
        (folder / UNFINISHED).unlink()
        shards = [Shard.open(task.target) for task in complete]
        log_reports([shard.header for shard in shards if shard.header.first_view == 0])
        sheets = write_contact_sheet(shards, folder)
    rendered = sum(task.header.view_count for task in pending if task.header.cad not in causes)
    sources = {file.name: file.location for file in files}
    failures |= {sources[name]: cause for name, cause in sorted(causes.items())}
    return RenderReport(shards, rendered, failures, sources, sheets)


@contextmanager
def _work_folder(folder: Path) -> Iterator[Path]:
    shutil.rmtree(work := folder / WORK_FOLDER, ignore_errors=True)
    work.mkdir(exist_ok=True)
    try:
        yield work
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _without_usd_parts(files: list[CadFile], workers: Workers) -> list[CadFile]:
    """A USD file that another refers to is a part of that model, not one of its own."""
    if len(layers := [file for file in files if file.path.suffix.lower() in USD_SUFFIXES]) < 2:
        return files
    try:
        parts = set(compress(layers, _call(workers, "usd:find_parts", [file.path.absolute() for file in layers])))
    except SvpError as error:  # one file's crash must not cost the others, and rendering names it
        log.warning("cannot tell which USD files are parts of others, so each is rendered: %s", error)
        return files
    if parts:
        log.info("%d USD files are parts of others, and are rendered with them", len(parts))
    return [file for file in files if file not in parts]


def _plan(files: list[CadFile], folder: Path, settings: RenderSettings) -> tuple[list[ShardTask], dict[str, str]]:
    tasks, failures, stated = [], {}, StatedOrientations()
    for file in files:
        try:
            tasks += plan_model(file, folder, settings, None if settings.exact else stated.of(file))
        except (OSError, SvpError) as error:
            failures[file.name] = cause_of(error)
    return tasks, failures


def _pending(tasks: list[ShardTask], folder: Path) -> list[ShardTask]:
    done = {task.target for task in tasks if task.is_done_by(task.target)}
    done -= find_damaged(folder, done)
    return [task for task in tasks if task.target not in done]


def _add_panoramas(folder: Path, workers: Workers) -> None:
    if missing := [name for name in PANORAMAS if not os.path.lexists(folder / PANORAMA_FOLDER / f"{name}.jpg")]:
        _call(workers, "panoramas:save_panoramas", folder, missing)


def _working_engine(wanted: Engine, workers: Workers) -> tuple[Engine, str]:
    """And the name of its device."""
    try:
        device = _call(workers, "shard:name_device", wanted)
    except SvpError:
        if wanted is Engine.CYCLES:
            raise
        fallback = _working_engine(Engine.CYCLES, workers)
        log.warning("no GL context can be had (is EGL installed?), so the slower cycles engine runs instead of raster")
        return fallback
    log.info("Engine: %s (%s)", wanted, device)
    return wanted, device


def _call(workers: Workers, *call: object) -> Any:
    """One function of Blender's, on a worker: the machine that coordinates needs none."""
    results = []
    workers.run("", _call_blender, [call], [0], lambda _, result: results.append(result))
    return results[0]


def _call_blender(call: tuple, advance: Advance) -> object:
    return run_in_blender(*call)


def _run(tasks: Sequence[ShardTask], workers: Workers) -> dict[str, str]:
    failures: dict[str, str] = {}
    left = Counter(task.header.cad for task in tasks)
    # Workers start on different models, so that none waits for another to prepare one.
    groups = {name: number // workers.count for number, name in enumerate(left)}
    tasks = sorted(tasks, key=lambda task: (groups[task.header.cad], task.header.first_view))
    threads = 1 if workers.remote else max(1, core_count() // max(1, min(workers.count, len(tasks))))

    def finished(task: ShardTask, cause: str | None) -> None:
        left[task.header.cad] -= 1
        if cause or not task.target.exists():
            failures[task.header.cad] = cause or failures.get(task.header.cad, "it was interrupted; run again")
        if not left[task.header.cad]:
            task.prepared.unlink(missing_ok=True)

    workers.run("Rendering", partial(_render, threads), tasks, [task.header.view_count for task in tasks], finished)
    return failures


def _render(threads: int, task: ShardTask, advance: Advance) -> str | None:
    """The cause, if it fails. A file tells the model's other shards, on any machine, not to try."""
    if not task.prepared.parent.is_dir():
        raise SvpError(f"{task.target.parent}: a worker cannot see this folder; all machines must share it by one path")
    if (note := task.prepared.with_suffix(".failed")).exists():
        return None
    try:
        run_in_blender("shard:render_shard", task, threads, threads=threads, advance=advance)
    except SvpError as error:
        note.touch()
        return str(error)
    return None
