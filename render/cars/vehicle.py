"""One whole vehicle from a seed."""

from dataclasses import dataclass

import numpy as np

from render.cars.body import body_panels, body_shell
from render.cars.cabin import cabin_panels
from render.cars.design import Design
from render.cars.ends import front_panels, rear_panels
from render.cars.finishes import sample_finishes
from render.cars.panel import Keypoint, Panel
from render.cars.two_wheelers import TWO_WHEELERS, two_wheeler_panels
from render.cars.wheels import wheel_panels
from render.paintwork import Paint
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.keypoints import mirrored_name


@dataclass(frozen=True)
class Vehicle:
    design: Design | None  # a two-wheeler has none
    panels: list[Panel]
    finishes: dict[str, Paint]
    keypoints: dict[str, Floats]

    @classmethod
    def generate(cls, style: str, seed: tuple[int, ...]) -> "Vehicle":
        rng = np.random.default_rng(seed)
        if style in TWO_WHEELERS:
            return cls(None, two_wheeler_panels(style, rng), sample_finishes(rng), {})
        design = Design.sample(style, rng)
        body = body_shell(design)
        builders = (body_panels, cabin_panels, front_panels, rear_panels)
        parts = [part for build in builders for part in build(design, body, rng)] + list(wheel_panels(design, rng))
        half = [part for part in parts if isinstance(part, Panel)]
        left = {part.name: part.point for part in parts if isinstance(part, Keypoint)}
        right = {mirrored_name(name): point * (-1, 1, 1) for name, point in left.items()}
        return cls(design, half + [panel.mirrored() for panel in half], sample_finishes(rng), left | right)
