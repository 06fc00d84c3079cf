"""Write a fleet of generated vehicles as .blend files."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from render.cars.design import STYLES
from render.worker import run_in_blender
from viewpoint.running.parallel import core_count
from viewpoint.running.terminal import Advance
from viewpoint.running.workers import Workers

CARS_A_WORKER = 25


def generate_fleet(folder: Path | str, count: int = 14, seed: int = 0, styles: Sequence[str] = ()) -> list[Path]:
    """The styles take turns, and a car depends on only the seed and its number. Existing files are kept."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    orders = [
        (Path(folder, f"{style}-{seed}-{number:03}.blend"), style, (seed, number))
        for number, style in zip(range(count), cycle(styles or STYLES))
    ]
    missing = [order for order in orders if not order[0].exists()]
    batches = [missing[start : start + CARS_A_WORKER] for start in range(0, len(missing), CARS_A_WORKER)]

    def save(batch: list, advance: Advance) -> None:
        run_in_blender("vehicle_file:save_vehicles", batch, advance=advance)

    Workers(core_count()).run("Generating", save, batches, list(map(len, batches)))
    return [path for path, _, _ in orders]
