"""Render one shard, from opening the CAD file to naming the finished HDF5 file."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
from filelock import FileLock

from render.blender import cycles, gl
from render.blender.keypoints import locate_keypoints
from render.blender.loading import load_model
from render.blender.pruning import simplify
from render.blender.raster import RasterEngine
from render.blender.small_mesh import make_small_mesh
from render.blender.studio import Studio
from render.blender.triangles import read_surface
from render.findings import Findings
from render.orientation import Orientation, advice
from render.plan import ShardTask, hash_linked_files
from render.prepared import Prepared
from render.recognition import Basis, Decision, recognise
from render.settings import Engine
from render.shard import write_shard
from render.shots import plan_shots
from render.surface import Surface
from render.symmetry import propose_orientations
from viewpoint.errors import SvpError
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.framing import Framing
from viewpoint.running.atomic import atomic_path
from viewpoint.running.parallel import batched
from viewpoint.running.terminal import Advance

# More triangles than this to a pixel only slow the raster engine down.
TRIANGLES_A_PIXEL, FEWEST_KEPT = 2, 90_000
DENSE_GRID = 720  # views
VIEWS_A_REPORT = {Engine.RASTER: 20, Engine.CYCLES: 1}


def name_device(advance: Advance, engine: Engine) -> str:
    return gl.start_gl() if engine is Engine.RASTER else cycles.choose_device()


def render_shard(advance: Advance, task: ShardTask, threads: int) -> None:
    settings = task.settings
    if settings.engine is Engine.RASTER:
        gl.start_gl()
    prepared, studio = _prepare_once(task, threads, advance)
    header = replace(task.header, linked_sha256=prepared.linked_sha256, findings=prepared.findings)
    findings = Findings(**prepared.findings)
    surface, outermost = studio.upright(findings.orientation)
    engine = studio.engine(Engine(findings.engine), findings.orientation)
    if isinstance(engine, RasterEngine):
        engine.dense = not settings.random_views and header.views_in_model >= DENSE_GRID
    shots = plan_shots(settings, header.cad, range(header.first_view, header.first_view + header.view_count))
    framings = [Framing.of(outermost, s.azimuth, s.elevation, s.distance, settings.size, s.stretch) for s in shots]
    named = {name: (findings.orientation.matrix @ point).tolist() for name, point in prepared.keypoints.items()}
    keypoints = locate_keypoints(named, surface, framings) if named else None

    def views() -> Iterator[tuple[Framing, Pixels]]:
        for some in batched(zip(shots, framings, strict=True), VIEWS_A_REPORT[Engine(findings.engine)]):
            yield from ((framing, engine.render(framing, shot.look)) for shot, framing in some)
            advance(len(some))

    viewpoints = np.array([(shot.azimuth, shot.elevation) for shot in shots])
    with atomic_path(task.target) as partial:
        write_shard(partial, header, viewpoints, views(), prepared.mesh, keypoints)


def _prepare_once(task: ShardTask, threads: int, advance: Advance) -> tuple[Prepared, Studio]:
    if task.header.view_count == task.header.views_in_model:
        return _prepare(task, threads, advance)
    with FileLock(task.prepared.with_suffix(".lock")):
        if task.prepared.exists() and task.has_unchanged((prepared := Prepared.load(task.prepared)).linked_sha256):
            return prepared, Studio(task, prepared.surface, threads)
        prepared, studio = _prepare(task, threads, advance)
        prepared.save(task.prepared)
        return prepared, studio


def _prepare(task: ShardTask, threads: int, advance: Advance) -> tuple[Prepared, Studio]:
    settings, loaded = task.settings, load_model(task.source)
    advance(0)
    simplify(max(TRIANGLES_A_PIXEL * settings.size[0] * settings.size[1], FEWEST_KEPT))
    surface = read_surface()
    advance(0)
    studio = Studio(task, surface, threads)
    decision = _orient(task, surface, studio)
    orientation = decision.orientation
    faithful = settings.engine is Engine.RASTER and studio.raster_is_faithful(orientation)
    removed = ["its floor or backdrop"] if loaded.had_studio else []
    removed += ["its aerial"] if len(studio.upright(orientation)[0].corners) < len(surface.corners) else []
    engine = Engine.RASTER if faithful else Engine.CYCLES
    findings = Findings(
        orientation.up, orientation.front, orientation.turn, decision.basis, decision.score, engine, removed
    )
    linked = hash_linked_files(task.source, loaded.linked)
    mesh = make_small_mesh(studio.upright(orientation)[0])
    return Prepared(surface, mesh, loaded.keypoints | task.keypoints, linked, asdict(findings)), studio


def _orient(task: ShardTask, surface: Surface, studio: Studio) -> Decision:
    if task.orientation:
        return Decision(task.orientation, Basis.STATED)
    if task.recogniser is None:
        return Decision(Orientation(), Basis.ASSUMED)
    decision = recognise(task.recogniser, propose_orientations(surface.positions), studio.probe)
    if decision.basis is Basis.DOUBTFUL and not task.settings.keep_doubtful:
        line = advice(task.source, decision.orientation)
        raise SvpError(f"left out, as it is not clear which way it faces. If `make check` shows it rightly, {line}")
    return decision
