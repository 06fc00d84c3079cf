"""Render a folder of CAD files: the stage's entry point."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from render.contact_sheet import write_contact_sheet
from render.daylight import PANORAMAS
from render.plan import STALE_FOLDER, ShardTask, find_cad_files, plan_model, set_aside_stale
from render.settings import Engine, RenderSettings
from render.shard import Shard, panorama_paths
from render.worker import require_blender, run_in_blender
from viewpoint.atomic import sole_writer
from viewpoint.errors import SvpError, cause_of
from viewpoint.parallel import core_count, run_tasks
from viewpoint.terminal import Advance, log


@dataclass(frozen=True)
class RenderReport:
    shards: list[Shard]  # of the models that are complete
    views_rendered: int  # by this run
    failures: dict[Path, str]  # the cause, by CAD file

    def raise_failures(self) -> None:
        if self.failures:
            raise SvpError("\n".join(f"{source}: {cause}" for source, cause in self.failures.items()))


def render_folder(
    cad: Path | str, renders: Path | str, settings: RenderSettings | None = None, workers: int | None = None
) -> RenderReport:
    """Render whatever is missing or stale. A model that fails is reported, and costs the others nothing."""
    sources, folder = find_cad_files(Path(cad)), Path(renders)
    require_blender()
    with sole_writer(folder):
        settings = settings or RenderSettings()
        tasks, failures = _plan(sources, folder, settings)
        # A finished job needs no engine, and stays finished on a machine with no GL.
        if not all(task.is_done_by(task.target) for task in tasks):
            tasks, failures = _plan(sources, folder, _with_working_engine(settings))
        if moved := set_aside_stale(folder, tasks):
            log.info("Moved %d shards of other settings or other CAD files to %s", moved, folder / STALE_FOLDER)
        pending = [task for task in tasks if not task.is_done_by(task.target)]
        failures |= _run(pending, workers or core_count())
        complete = [task for task in tasks if task.source not in failures]
        set_aside_stale(folder, complete)  # part of a model would stop `make model`
        shards = [Shard.open(task.target) for task in complete]
        _warn_of_missing_textures(shards)
        if shards:
            write_contact_sheet(shards, folder)
        if shards and settings.random_views and len(panorama_paths(folder)) < len(PANORAMAS):
            run_in_blender("panoramas:save_panoramas", folder)
    return RenderReport(shards, sum(t.header.view_count for t in pending if t.source not in failures), failures)


def _plan(sources: dict[str, Path], folder: Path, settings: RenderSettings) -> tuple[list[ShardTask], dict[Path, str]]:
    tasks, failures = [], {}
    for name, source in sources.items():
        try:
            tasks += plan_model(name, source, folder, settings)
        except (OSError, SvpError) as error:
            failures[source] = cause_of(error)
    return tasks, failures


def _with_working_engine(settings: RenderSettings) -> RenderSettings:
    try:
        device = run_in_blender("shard:name_device", settings.engine)
    except SvpError:
        if settings.engine is Engine.CYCLES:
            raise
        fallback = _with_working_engine(replace(settings, engine=Engine.CYCLES))
        log.warning("no GL context can be had (is EGL installed?), so the slower cycles engine runs instead of raster")
        return fallback
    log.info("Engine: %s (%s)", settings.engine, device)
    return settings


def _run(tasks: Sequence[ShardTask], workers: int) -> dict[Path, str]:
    failures: dict[Path, str] = {}
    threads = max(1, core_count() // max(1, min(workers, len(tasks))))

    def render(task: ShardTask, advance: Advance) -> None:
        try:
            if task.source not in failures:
                run_in_blender("shard:render_shard", task, threads, threads=threads, advance=advance)
        except SvpError as error:
            failures[task.source] = str(error)

    run_tasks("Rendering", render, tasks, sum(task.header.view_count for task in tasks), workers)
    return failures


def _warn_of_missing_textures(shards: Sequence[Shard]) -> None:
    for header in (shard.header for shard in shards if shard.header.first_view == 0):
        if missing := [name for name, digest in header.linked_sha256.items() if digest is None]:
            log.warning("%s: rendered without %s, which cannot be found", header.cad, ", ".join(missing))
