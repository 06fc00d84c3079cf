"""POST /v1/predict beside `predict_batch` on the same crops, and the server's memory over many requests."""

import asyncio
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlsplit

import click
import httpx
import psutil

from benchmarks import assets_argument
from predict import Predictor
from viewpoint.running.commands import run_command

ROUNDS, WARM_UP = 10, 64


@contextmanager
def serving() -> Iterator[tuple[psutil.Process, str]]:
    command = [sys.executable, "-m", "predict.app", "--model", "shipped"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, next(line.split()[1] for line in server.stderr if line.startswith("Open"))
        finally:
            server.terminate()


@click.command()
@assets_argument
@click.option("--count", default=20000)
@click.option("--clients", default=16)
def service(assets: Path, count: int, clients: int) -> None:
    """The two take turns, so that a change in the machine's load falls on both. The clients share its cores."""
    paths, predictor = sorted((assets / "photos/stanford/images").iterdir()), Predictor.load("shipped")
    photos, seconds = cycle(paths), {"HTTP": 0.0, "predict_batch": 0.0}
    with serving() as (server, address):
        predictor.predict_batch(paths[:WARM_UP])
        asyncio.run(_send(address, [_request(address, path) for path in paths[:WARM_UP]], clients))
        for number in range(1, ROUNDS + 1):
            batch = list(islice(photos, count // ROUNDS))
            requests = [_request(address, path) for path in batch]
            start = time.perf_counter()
            views = predictor.predict_batch(batch)
            middle = time.perf_counter()
            rows = asyncio.run(_send(address, requests, clients))
            seconds["HTTP"] += time.perf_counter() - middle
            seconds["predict_batch"] += middle - start
            # Rounding varies with the batch, so renders that nearly tie can swap. A mixed-up row would be far off.
            for row, view in zip(rows, views, strict=True):
                assert abs((row["azimuth"] - view.azimuth + 180) % 360 - 180) < 1, row
            print(f"after {number * len(batch):,} requests: {server.memory_info().rss / 1e6:.1f} MB", flush=True)
    for name, taken in seconds.items():
        print(f"{name}: {ROUNDS * len(batch) / taken:.1f} crops a second")
    print(f"HTTP keeps {seconds['predict_batch'] / seconds['HTTP']:.0%}")


def _request(address: str, path: Path) -> bytes:
    """Encoded beforehand, as a load generator's are, so that the clients take little of the server's cores."""
    request = httpx.Request("POST", address, files={"image": (path.name, path.read_bytes())})
    headers = [b"%s: %s" % header for header in request.headers.raw]
    return b"\r\n".join([b"POST /v1/predict HTTP/1.1", *headers, b"", request.read()])


async def _send(address: str, requests: list[bytes], clients: int) -> list[dict]:
    waiting, rows, place = enumerate(requests), {}, urlsplit(address)

    async def client() -> None:
        reader, writer = await asyncio.open_connection(place.hostname, place.port)
        for number, request in waiting:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            [rows[number]] = json.loads(await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1])))
        writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return [rows[number] for number in range(len(requests))]


if __name__ == "__main__":
    run_command(service)
