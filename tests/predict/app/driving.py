"""A real server, and a browser tab that labels as a person does."""

import csv
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

import psutil
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


class Server(NamedTuple):
    process: psutil.Popen
    address: str


@contextmanager
def serving(folder, *options, **environment):
    command, log = [sys.executable, "-m", "predict.app", *map(str, options)], folder / f"{time.time_ns()}.log"
    with log.open("w") as file:
        process = psutil.Popen(command, stderr=file, stdout=subprocess.DEVNULL, env=os.environ | environment)
    try:
        while "stops it" not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.02)
        yield Server(process, log.read_text().split("Open ")[1].split()[0])
    finally:
        if process.poll() is None:
            process.terminate()
        process.wait()
    assert "Traceback" not in log.read_text()


def rows_in(folder, *columns):
    with (folder / "labels.csv").open(newline="") as file:
        return [tuple(row[name] for name in columns) for row in csv.DictReader(file)]


class Labeller:
    def __init__(self, page):
        self.page = page

    def open(self, folder, detect=False, order="name"):
        self.page.get_by_role("tab", name="Label").click()
        self.wait()
        self.page.fill("#folder", str(folder))
        self.page.set_checked("#label-detect", detect)
        self.page.select_option("#order", order)
        self.page.click("#open")
        return self.wait()

    def wait(self):
        """Until the step is over and its picture is painted."""
        self.page.wait_for_function("() => document.getElementById('label').ariaBusy !== 'true'")
        self.page.evaluate("() => new Promise(requestAnimationFrame)")
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def type(self, field, value):
        self.page.fill(f"#{field}", str(value))
        self.press("Enter")

    def drag(self, stage, start, end):
        """Between points given as shares of an element."""
        frame, mouse = self.page.locator(stage).bounding_box(), self.page.mouse
        start, end = ((frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]) for x, y in (start, end))
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=2)
        mouse.up()
        self.wait().wait()

    def value(self, field):
        return self.page.input_value(f"#{field}")

    def text(self, name):
        return self.page.text_content(f"#{name}")

    @property
    def drawing(self):
        return self.page.locator("#close-up canvas").last.evaluate("canvas => canvas.toDataURL()")

    @property
    def place(self):
        return f"{self.text('name')}: {self.text('place')}: {self.text('state')}"
