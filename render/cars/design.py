"""The proportions of each body style, and seeded variations on them."""

from dataclasses import astuple, dataclass

import numpy as np


@dataclass(frozen=True)
class Proportions:
    """Lengths in metres, then stations along the car as shares of its length from the nose."""

    length: float
    width: float
    height: float
    wheel_radius: float
    clearance: float
    nose_height: float
    belt_height: float
    tail_height: float
    front_axle: float
    rear_axle: float
    windscreen_base: float
    roof_front: float
    roof_rear: float
    cabin_rear: float

    def y(self, share: float) -> float:
        """The coordinate of a place along the car."""
        return (share - 0.5) * self.length


STYLES = {
    "saloon": Proportions(4.70, 1.82, 1.45, 0.33, 0.19, 0.74, 0.98, 1.05, 0.19, 0.78, 0.24, 0.44, 0.73, 0.91),
    "hatchback": Proportions(4.15, 1.78, 1.48, 0.32, 0.19, 0.76, 0.98, 1.06, 0.20, 0.83, 0.20, 0.43, 0.88, 0.985),
    "estate": Proportions(4.70, 1.82, 1.48, 0.33, 0.19, 0.75, 0.98, 1.04, 0.19, 0.78, 0.23, 0.43, 0.90, 0.988),
    "suv": Proportions(4.65, 1.90, 1.73, 0.375, 0.29, 0.99, 1.16, 1.22, 0.195, 0.79, 0.23, 0.40, 0.92, 0.99),
    "van": Proportions(5.10, 1.96, 2.02, 0.345, 0.25, 0.98, 1.22, 1.24, 0.175, 0.79, 0.14, 0.30, 0.975, 0.99),
    "pickup": Proportions(5.50, 2.00, 1.88, 0.405, 0.37, 1.19, 1.33, 1.37, 0.17, 0.78, 0.22, 0.35, 0.645, 0.67),
    "coupe": Proportions(4.45, 1.87, 1.30, 0.34, 0.15, 0.65, 0.90, 0.98, 0.21, 0.80, 0.26, 0.46, 0.70, 0.94),
    "bus": Proportions(11.0, 2.50, 3.10, 0.48, 0.32, 1.15, 1.30, 1.45, 0.22, 0.73, 0.012, 0.035, 0.984, 0.994),
    "lorry": Proportions(7.20, 2.25, 2.60, 0.44, 0.42, 1.35, 1.50, 1.20, 0.17, 0.74, 0.025, 0.07, 0.255, 0.265),
}
# Styles that are another's body in other proportions.
VARIANTS = {
    "city-car": ("hatchback", (3.62, 1.62, 1.49, 0.29, 0.18, 0.76, 0.97, 1.05, 0.20, 0.85, 0.17, 0.40, 0.90, 0.985)),
    "mpv": ("hatchback", (4.30, 1.76, 1.63, 0.32, 0.19, 0.80, 1.03, 1.10, 0.20, 0.83, 0.15, 0.39, 0.92, 0.99)),
    "high-van": ("van", (5.90, 2.02, 2.60, 0.35, 0.27, 1.05, 1.35, 1.36, 0.16, 0.76, 0.12, 0.27, 0.985, 0.994)),
    "double-decker": ("bus", (10.6, 2.52, 4.30, 0.48, 0.28, 1.10, 1.20, 1.35, 0.22, 0.75, 0.01, 0.035, 0.986, 0.994)),
    "school-bus": ("bus", (11.2, 2.42, 3.05, 0.50, 0.50, 1.40, 1.65, 1.70, 0.09, 0.69, 0.12, 0.14, 0.986, 0.994)),
    "articulated": ("lorry", (16.0, 2.48, 3.50, 0.52, 0.45, 1.75, 1.95, 1.30, 0.09, 0.82, 0.006, 0.025, 0.135, 0.14)),
}


@dataclass(frozen=True)
class Design:
    style: str
    size: Proportions
    boxiness: float  # 0 is rounded and swept, 1 is square

    @classmethod
    def sample(cls, style: str, rng: np.random.Generator) -> "Design":
        style, (length, width, *rest) = VARIANTS.get(style) or (style, astuple(STYLES[style]))
        height, radius, *heights = np.array(rest[:6]) * rng.uniform(0.95, 1.05) * rng.uniform(0.975, 1.025, 6)
        # The roof's end and the cabin's move together, so that the rear window never overhangs.
        shifts = np.append(rng.uniform(-0.015, 0.015, 4), [rng.uniform(-0.006, 0)] * 2)
        stations = np.array(rest[6:]) + shifts * (0.3 if length > 6 else 1)
        plan = length * rng.uniform(0.93, 1.07), width * rng.uniform(0.96, 1.04)
        boxiness = rng.uniform(0.4, 1) if style in {"van", "pickup", "suv"} else rng.uniform(0, 0.7)
        boxiness = rng.uniform(0.9, 1.3) if style in {"bus", "lorry"} else boxiness
        return cls(style, Proportions(*plan, height, radius, *heights, *stations), boxiness)

    @property
    def axles(self) -> tuple[float, ...]:
        """The two that have keypoints, then any others."""
        front, rear = self.size.y(self.size.front_axle), self.size.y(self.size.rear_axle)
        return (front, rear, front + 3.6, rear - 1.3, rear + 1.3) if self.has_trailer else (front, rear)

    @property
    def has_trailer(self) -> bool:
        return self.style == "lorry" and self.size.length > 12

    @property
    def has_upper_deck(self) -> bool:
        return self.style == "bus" and self.size.height > 3.7

    @property
    def has_bonnet(self) -> bool:
        return self.size.windscreen_base > 0.08

    @property
    def has_tailgate(self) -> bool:
        return self.style in {"hatchback", "estate", "suv", "van"}

    @property
    def is_commercial(self) -> bool:
        return self.style in {"van", "pickup", "bus", "lorry"}

    def between(self, rounded: float, square: float) -> float:
        """A value that depends on how boxy the car is."""
        return rounded + (square - rounded) * self.boxiness
