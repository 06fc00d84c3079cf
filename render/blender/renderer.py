"""One model in front of either engine, standing any way up."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from render.blender.cycles import CyclesEngine
from render.blender.loading import load_model, stand_upright
from render.blender.raster import RasterEngine
from render.clutter import find_aerial
from render.daylight import EVEN, PANORAMAS
from render.orientation import Orientation
from render.plan import ShardTask
from render.prepared import BakedSurface
from render.recognition import ELEVATION
from render.settings import Engine, RenderSettings
from render.shard import on_backdrop
from render.shots import EVEN_APPEARANCE
from render.surface import Surface
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box, mask_to_box
from viewpoint.geometry.crop import BACKDROP, Pixels
from viewpoint.geometry.framing import Framing
from viewpoint.geometry.objects import ObjectSpec

PROBE_SIZE, PROBE_DISTANCE, PROBE_SAMPLES = (168, 120), 1.8, 10
CHECKED_VIEWS = ((50, 15), (230, 25))
CHECK_SIZE, CHECK_CELLS = (96, 64), (16, 11)
# Past these, the engines disagree: the overlap of their masks, and their mean difference in colour, out of 255.
LEAST_OVERLAP, MOST_DIFFERENCE = 0.85, 45


class Renderer:
    def __init__(self, task: ShardTask, surface: Surface, spec: ObjectSpec, threads: int, in_scene: bool) -> None:
        """`surface` is in the file's own axes. `in_scene` says that Blender holds the model just as it was loaded."""
        self._task, self.surface, self._spec, self._threads, self._in_scene = task, surface, spec, threads, in_scene
        self._upright: dict[Orientation, tuple[Surface, Floats]] = {}
        self._rasters: dict[Orientation, RasterEngine] = {}
        self._tracer: tuple[Orientation, CyclesEngine] | None = None

    def upright(self, orientation: Orientation) -> tuple[Surface, Floats]:
        """The surface, less any aerial, and its outermost points."""
        if orientation not in self._upright:
            turned = self.surface.turned(orientation.matrix)
            trimmed = turned.without(find_aerial(turned.positions, self._spec))
            self._upright[orientation] = trimmed, trimmed.outermost_points()
        return self._upright[orientation]

    def raster(self, orientation: Orientation, baked: BakedSurface | None = None) -> RasterEngine:
        if orientation not in self._rasters:
            settings, surface = self._task.settings, self.upright(orientation)[0]
            light = EVEN if settings.exact else PANORAMAS[0]
            self._rasters[orientation] = RasterEngine(surface, settings.varied, settings.dense, baked, light)
        return self._rasters[orientation]

    def cycles(self, orientation: Orientation, settings: RenderSettings, denoise: bool = True) -> CyclesEngine:
        if not self._in_scene:
            load_model(self._task.source, self._spec)
        self._in_scene = False
        stand_upright(orientation, self._spec)
        return CyclesEngine(self.upright(orientation)[0], settings, self._threads, denoise)

    def probe(self, lit: Orientation, supposed: Orientation, azimuth: float) -> tuple[Image.Image, Box]:
        """The model as it stands for `lit`, seen from where an azimuth would be if it stood as `supposed`."""
        turn = supposed.matrix @ lit.matrix.T
        framing = Framing.of(self.upright(lit)[1] @ turn.T, azimuth, ELEVATION, PROBE_DISTANCE, PROBE_SIZE)
        framing = replace(framing, pose=replace(framing.pose, R=framing.pose.R @ turn))
        view = self._quick_view(self._task.settings.engine, lit, framing)
        if (box := mask_to_box(view[..., 3])) is None:
            raise SvpError("nothing of it is visible")
        return on_backdrop(cv2.cvtColor(view, cv2.COLOR_RGBA2RGB), view[..., 3], BACKDROP), box

    def raster_is_faithful(self, orientation: Orientation) -> bool:
        """Whether it draws what Cycles does, but for noise and the finer points of light."""
        framings = [Framing.of(self.upright(orientation)[1], *at, PROBE_DISTANCE, CHECK_SIZE) for at in CHECKED_VIEWS]
        views = (self._quick_view(kind, orientation, framing) for kind in Engine for framing in framings)
        cells = [cv2.resize(view, CHECK_CELLS, interpolation=cv2.INTER_AREA) for view in views]
        drawn, traced = np.split(np.array(cells, float), 2)
        # Compared in coarse cells, as the engines blur thin parts differently.
        overlap = np.minimum(drawn, traced)[..., 3].sum() / max(np.maximum(drawn, traced)[..., 3].sum(), 1)
        difference = 255 * np.abs(drawn - traced)[..., :3].max(axis=-1).sum() / max(traced[..., 3].sum(), 1)
        return bool(overlap >= LEAST_OVERLAP and difference <= MOST_DIFFERENCE)

    def _quick_view(self, kind: Engine, orientation: Orientation, framing: Framing) -> Pixels:
        appearance = EVEN_APPEARANCE if self._spec.exact else None
        if kind is Engine.RASTER:
            return self.raster(orientation).render(framing, appearance)
        if self._tracer is None or self._tracer[0] != orientation:
            quick = replace(self._task.settings, size=framing.size, samples=PROBE_SAMPLES, random_views=0)
            self._tracer = orientation, self.cycles(orientation, quick, denoise=False)
        return self._tracer[1].render(framing, appearance)
