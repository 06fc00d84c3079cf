"""`make model BACKBONE=dinov2` on a GPU, beside the bare forward pass of its backbone."""

import sys
import time
from pathlib import Path

import click
import torch

from benchmarks import fresh
from benchmarks.timing import timed
from features.backbones import load_backbone
from features.device import Device
from features.recipe import Recipe
from render.shard import read_shards
from viewpoint.running.commands import run_command

BATCH, BATCHES = 256, 40


@click.command()
@click.argument("renders", type=Path)
def gpu(renders: Path) -> None:
    device, model = Device.choose("cuda"), fresh("gpu") / "model.h5"
    views = sum(shard.header.view_count for shard in read_shards(renders))
    run = timed(sys.executable, "-m", "features", renders, model, "--device", "cuda", "--backbone", "dinov2")
    print(f"make model on {device}: {views:,} views in {run}")
    written = sorted(
        path.stat().st_mtime for path in model.parent.glob("*.cache/*-*-*-*.npy") if "reduction" not in path.name
    )
    encoding, bare = views / (written[-1] - written[0]), _bare_rate(device)
    print(f"views a second: {encoding:,.0f} while encoding, {bare:,.0f} bare, which is {encoding / bare:.0%}")


def _bare_rate(device: Device) -> float:
    backbone, times = load_backbone(Recipe("dinov2")).to(device.target), []
    crops = torch.randint(256, (BATCH, backbone.size, backbone.size, 3), dtype=torch.uint8, device=device.target)
    with torch.inference_mode(), device.mixed_precision():
        for _ in range(2):
            for _ in range(BATCHES):
                backbone(crops)
            torch.cuda.synchronize()
            times.append(time.perf_counter())
    return BATCH * BATCHES / (times[1] - times[0])


if __name__ == "__main__":
    run_command(gpu)
