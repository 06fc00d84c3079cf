"""Tyres on spoked rims."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from render.cars.design import Design
from render.cars.panel import Keypoint, Panel, Part, lathe


def wheel_panels(design: Design, rng: np.random.Generator) -> Iterator[Part]:
    radius = design.size.wheel_radius
    rim = radius * (rng.uniform(0.58, 0.66) if design.is_commercial else rng.uniform(0.66, 0.77))
    spokes = rng.choice([5, 5, 6, 7, 10, 12])
    spoke_width = rim * rng.uniform(0.45, 0.8) / spokes
    tyre = [(-0.23, 0), (-0.23, radius - 0.03), (-0.2, radius), (-0.04, radius), (-0.012, radius - 0.02)]
    tyre += [(0.004, (radius + rim) / 2), (-0.008, rim)]
    for axle, end in zip_longest(design.axles, ("front", "back")):
        centre = np.array([design.size.width / 2 - 0.012, axle, radius])
        if end:
            yield Keypoint(f"left_{end}_wheel", centre)
        yield lathe("rubber", centre, tyre)
        yield lathe("alloy", centre, [(-0.008, rim), (0.002, rim - 0.008), (-0.012, rim - 0.024)])
        yield lathe("void", centre, [(-0.012, rim - 0.024), (-0.07, rim - 0.03), (-0.07, 0)])
        yield lathe("plastic", centre, [(-0.055, rim * 0.7), (-0.05, 0)])  # the brake disc
        yield lathe("alloy", centre, [(-0.02, rim * 0.3), (0.004, rim * 0.2), (0.008, 0)])
        for angle in np.linspace(0, 2 * np.pi, spokes, endpoint=False) + rng.uniform(0, 1):
            outwards, sideways = np.array([(0, np.sin(angle), np.cos(angle)), (0, np.cos(angle), -np.sin(angle))])
            ridge = np.outer([-1.2, -0.7, 0.7, 1.2], sideways * spoke_width) + np.outer([-0.03, 0, 0, -0.03], (1, 0, 0))
            yield Panel.smooth(
                "alloy", centre + np.array([ridge + outwards * (rim - 0.015), ridge + outwards * rim * 0.15])
            )
