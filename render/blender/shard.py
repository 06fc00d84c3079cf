"""Render one shard, from opening the CAD file to naming the finished HDF5 file."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
from filelock import FileLock

from render.blender import cycles, gl
from render.blender.baking import bake_materials
from render.blender.keypoints import locate_keypoints
from render.blender.loading import load_model
from render.blender.pruning import simplify
from render.blender.raster import RasterEngine
from render.blender.renderer import Renderer
from render.blender.small_mesh import make_small_mesh
from render.blender.triangles import read_surface
from render.import_report import ImportReport
from render.orientation import Orientation, advice
from render.plan import ShardTask, hash_linked_files
from render.prepared import Prepared
from render.recognition import Basis, Decision, is_vehicle, recognise
from render.rotational_symmetry import find_symmetries
from render.settings import Engine
from render.shard import write_shard
from render.shots import plan_shots
from render.symmetry import is_mirror_symmetric, propose_orientations
from viewpoint.errors import SvpError
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.framing import Framing
from viewpoint.geometry.objects import ObjectSpec
from viewpoint.geometry.vehicles import VEHICLE
from viewpoint.running.atomic import atomic_path
from viewpoint.running.parallel import batched
from viewpoint.running.terminal import Advance

# More triangles than this to a pixel only slow the raster engine down.
TRIANGLES_A_PIXEL, FEWEST_KEPT = 2, 90_000
CLASS_MEMBER, EXACT = ObjectSpec(stretchable=True, repaintable=True), ObjectSpec(exact=True)
VIEWS_A_REPORT = {Engine.RASTER: 20, Engine.CYCLES: 1}


def name_device(advance: Advance, engine: Engine) -> str:
    return gl.start_gl() if engine is Engine.RASTER else cycles.choose_device()


def render_shard(advance: Advance, task: ShardTask, threads: int) -> None:
    settings = task.settings
    if settings.engine is Engine.RASTER:
        gl.start_gl()
    prepared, renderer = _prepare_once(task, threads, advance)
    header = replace(task.header, linked_sha256=prepared.linked_sha256, findings=prepared.findings)
    report = ImportReport(**prepared.findings)
    surface, outermost = renderer.upright(report.orientation)
    engine: RasterEngine | cycles.CyclesEngine
    if report.engine == Engine.RASTER:
        engine = renderer.raster(report.orientation, prepared.baked)
        engine.dense = settings.dense
    else:
        engine = renderer.cycles(report.orientation, settings)
    numbers = range(header.first_view, header.first_view + header.view_count)
    shots = plan_shots(settings, header.cad, numbers, ObjectSpec(**report.spec))
    framings = [Framing.of(outermost, s.azimuth, s.elevation, s.distance, settings.size, s.stretch) for s in shots]
    named = {name: (report.orientation.matrix @ point).tolist() for name, point in prepared.keypoints.items()}
    keypoints = locate_keypoints(named, surface, framings) if named else None

    def views() -> Iterator[tuple[Framing, Pixels]]:
        for some in batched(zip(shots, framings, strict=True), VIEWS_A_REPORT[Engine(report.engine)]):
            yield from ((framing, engine.render(framing, shot.appearance)) for shot, framing in some)
            advance(len(some))

    viewpoints = np.array([(shot.azimuth, shot.elevation) for shot in shots])
    with atomic_path(task.target) as partial:
        write_shard(partial, header, viewpoints, views(), prepared.mesh, keypoints)


def _prepare_once(task: ShardTask, threads: int, advance: Advance) -> tuple[Prepared, Renderer]:
    if task.header.view_count == task.header.views_in_model:
        return _prepare(task, threads, advance)
    with FileLock(task.prepared.with_suffix(".lock")):
        if task.prepared.exists() and task.has_unchanged((prepared := Prepared.load(task.prepared)).linked_sha256):
            return prepared, Renderer(task, prepared.surface, ObjectSpec(**prepared.findings["spec"]), threads, False)
        prepared, renderer = _prepare(task, threads, advance)
        prepared.save(task.prepared)
        return prepared, renderer


def _prepare(task: ShardTask, threads: int, advance: Advance, spec: ObjectSpec = VEHICLE) -> tuple[Prepared, Renderer]:
    """It is first taken for a vehicle, as no vehicle is recognised on its turntable."""
    settings, spec = task.settings, EXACT if task.settings.exact else spec
    loaded = load_model(task.source, spec)
    advance(0)
    decimated = simplify(max(TRIANGLES_A_PIXEL * settings.size[0] * settings.size[1], FEWEST_KEPT))
    surface = read_surface(baked_materials := bake_materials())
    advance(0)
    renderer = Renderer(task, surface, spec, threads, in_scene=not (decimated or baked_materials))
    decision = _orient(task, renderer)
    orientation, upright = decision.orientation, renderer.upright(decision.orientation)[0]
    removed = loaded.removed + (["its aerial"] if len(upright.corners) < len(surface.corners) else [])
    is_stated = settings.exact or settings.vehicles
    if not is_stated and (spec is not VEHICLE or not is_vehicle(decision, task.recogniser, renderer.probe)):
        if spec is VEHICLE and removed:
            return _prepare(task, threads, advance, CLASS_MEMBER)
        spec = replace(CLASS_MEMBER, mirror_symmetric=is_mirror_symmetric(upright.positions))
    if decision.basis is Basis.DOUBTFUL and not settings.keep_doubtful:
        line = advice(task.location, orientation)
        raise SvpError(f"left out, as it is not clear which way it faces. If `make check` shows it rightly, {line}")
    faithful = settings.engine is Engine.RASTER and renderer.raster_is_faithful(orientation)
    engine, baked = (Engine.RASTER, renderer.raster(orientation).baked) if faithful else (Engine.CYCLES, None)
    mesh = make_small_mesh(upright, coloured=spec.exact)
    if spec.exact:
        spec = replace(spec, symmetries=task.symmetries or find_symmetries(mesh).shifted(loaded.origin))
    report = ImportReport(
        **asdict(orientation),
        basis=decision.basis,
        score=decision.score,
        engine=engine,
        removed=removed,
        spec=asdict(spec),
        unreadable=loaded.unreadable,
        origin=loaded.origin.tolist(),
    )
    linked = hash_linked_files(task.source, loaded.linked)
    keypoints = loaded.keypoints | {name: (point - loaded.origin).tolist() for name, point in task.keypoints.items()}
    return Prepared(surface, baked, mesh, keypoints, linked, asdict(report)), renderer


def _orient(task: ShardTask, renderer: Renderer) -> Decision:
    if task.orientation:
        return Decision(task.orientation, Basis.STATED)
    if task.recogniser is None:
        return Decision(Orientation(), Basis.ASSUMED)
    return recognise(task.recogniser, propose_orientations(renderer.surface.positions), renderer.probe)
