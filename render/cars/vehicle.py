"""One whole vehicle from a seed."""

from dataclasses import dataclass

import numpy as np

from render.cars.body import body_panels, body_shell
from render.cars.cabin import cabin_panels
from render.cars.design import Design
from render.cars.ends import front_panels, rear_panels
from render.cars.finishes import Finish, sample_finishes
from render.cars.panel import Panel
from render.cars.wheels import wheel_panels


@dataclass(frozen=True)
class Vehicle:
    design: Design
    panels: list[Panel]
    finishes: dict[str, Finish]

    @classmethod
    def generate(cls, style: str, seed: tuple[int, ...]) -> "Vehicle":
        rng = np.random.default_rng(seed)
        design = Design.sample(style, rng)
        body = body_shell(design)
        half = [
            panel
            for part in (body_panels, cabin_panels, front_panels, rear_panels)
            for panel in part(design, body, rng)
        ]
        half += wheel_panels(design, rng)
        return cls(design, half + [panel.mirrored() for panel in half], sample_finishes(rng))
