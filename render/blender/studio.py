"""One model in front of either engine, standing any way up."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from render.blender.cycles import CyclesEngine
from render.blender.loading import load_upright
from render.blender.raster import RasterEngine
from render.clutter import find_aerial
from render.orientation import Orientation
from render.plan import ShardTask
from render.recognition import ELEVATION
from render.settings import Engine
from render.shard import on_backdrop
from render.surface import Surface
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box, mask_to_box
from viewpoint.geometry.crop import BACKDROP, Pixels
from viewpoint.geometry.framing import Framing

PROBE_SIZE, PROBE_DISTANCE, PROBE_SAMPLES = (168, 120), 1.8, 10
CHECKED_VIEWS = ((50, 15), (230, 25))
CHECK_SIZE, CHECK_CELLS = (96, 64), (16, 11)
# Past these, the engines disagree: the overlap of their masks, and their mean difference in colour, out of 255.
LEAST_OVERLAP, MOST_DIFFERENCE = 0.85, 45


class Studio:
    def __init__(self, task: ShardTask, surface: Surface, threads: int) -> None:
        """`surface` is in the file's own axes."""
        self._task, self._surface, self._threads = task, surface, threads
        self._upright: dict[Orientation, tuple[Surface, Floats]] = {}
        self._rasters: dict[Orientation, RasterEngine] = {}
        self._tracer: tuple[Orientation, CyclesEngine] | None = None

    def upright(self, orientation: Orientation) -> tuple[Surface, Floats]:
        """The surface, less any aerial, and its outermost points."""
        if orientation not in self._upright:
            turned = self._surface.turned(orientation.matrix)
            trimmed = turned.without(find_aerial(turned.positions))
            self._upright[orientation] = trimmed, trimmed.outermost_points()
        return self._upright[orientation]

    def engine(self, kind: Engine, orientation: Orientation) -> RasterEngine | CyclesEngine:
        """For the views themselves."""
        settings = self._task.settings
        if kind is Engine.CYCLES:
            load_upright(self._task.source, orientation)
            return CyclesEngine(self.upright(orientation)[0], settings, self._threads)
        if orientation not in self._rasters:
            self._rasters[orientation] = RasterEngine(self.upright(orientation)[0], bool(settings.random_views))
        return self._rasters[orientation]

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
        views = np.array([[self._quick_view(kind, orientation, framing) for framing in framings] for kind in Engine])
        drawn, traced = (
            np.array([cv2.resize(view, CHECK_CELLS, interpolation=cv2.INTER_AREA) for view in own], float)
            for own in views
        )
        # Compared in coarse cells, as the engines blur thin parts differently.
        overlap = np.minimum(drawn, traced)[..., 3].sum() / max(np.maximum(drawn, traced)[..., 3].sum(), 1)
        difference = 255 * np.abs(drawn - traced)[..., :3].max(axis=-1).sum() / max(traced[..., 3].sum(), 1)
        return bool(overlap >= LEAST_OVERLAP and difference <= MOST_DIFFERENCE)

    def _quick_view(self, kind: Engine, orientation: Orientation, framing: Framing) -> Pixels:
        if kind is Engine.RASTER:
            return self.engine(kind, orientation).render(framing, None)
        if self._tracer is None or self._tracer[0] != orientation:
            load_upright(self._task.source, orientation)
            quick = replace(self._task.settings, size=framing.size, samples=PROBE_SAMPLES, random_views=0)
            self._tracer = orientation, CyclesEngine(self.upright(orientation)[0], quick, self._threads, denoise=False)
        return self._tracer[1].render(framing, None)
