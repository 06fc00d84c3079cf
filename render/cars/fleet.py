"""Write a fleet of generated vehicles as .blend files."""

from pathlib import Path

from render.cars.design import STYLES
from render.worker import require_blender, run_in_blender
from viewpoint.parallel import core_count, map_in_order
from viewpoint.terminal import progress_bar

CARS_A_WORKER = 25


def generate_fleet(folder: Path | str, count: int = 14, seed: int = 0) -> list[Path]:
    """The styles take turns, and a car depends on only the seed and its number. Existing files are kept."""
    require_blender()
    Path(folder).mkdir(parents=True, exist_ok=True)
    styles = [list(STYLES)[number % len(STYLES)] for number in range(count)]
    orders = [
        (Path(folder, f"{style}-{seed}-{number:03}.blend"), style, (seed, number))
        for number, style in enumerate(styles)
    ]
    missing = [order for order in orders if not order[0].exists()]
    batches = [missing[start : start + CARS_A_WORKER] for start in range(0, len(missing), CARS_A_WORKER)]
    with progress_bar("Generating", len(missing)) as advance:
        list(map_in_order(lambda batch: run_in_blender("save_vehicles", batch, advance=advance), batches, core_count()))
    return [path for path, _, _ in orders]
