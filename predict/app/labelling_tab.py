"""The second tab, the thesis's annotation tool: turn the overlaid model until it fits."""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np

from predict.app.backend import Backend, plainly
from predict.app.labelling import Labelling
from predict.draw.close_up import CloseUp
from viewpoint.errors import SvpError
from viewpoint.formats.photo import read_photo
from viewpoint.formats.records import Annotation
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.frame import Frame
from viewpoint.geometry.pose import Viewpoint

KEYS = "**← →** azimuth, **↑ ↓** elevation, **Q E** tilt, **Shift** for ten degrees, **F** flip, **O** occluded"
STAGE = (960, 600)
STATES = {True: "confirmed", False: "the model's guess, saved as not confirmed", None: "from the file"}


def build_labelling_tab(backend: Backend, page: gr.Blocks, photos: Path | None) -> None:
    with gr.Row(equal_height=True):
        folder = gr.Textbox(str(photos or ""), label="Folder of photos", scale=4, max_lines=1, elem_id="folder")
        detect = gr.Checkbox(True, label="Find the vehicles in them")
        start = gr.Button("Open")
    with gr.Row():
        stage = gr.Image(
            format="jpeg", interactive=False, show_label=False, height=STAGE[1], scale=2, elem_id="stage", buttons=[]
        )
        with gr.Column(scale=1):
            place = gr.Textbox(show_label=False, interactive=False, lines=2, elem_id="place")
            angles = [
                gr.Slider(low, high, 0, step=0.01, label=name.capitalize(), buttons=[], elem_id=name)
                for name, low, high in (("azimuth", 0, 360), ("elevation", -90, 90), ("tilt", -90, 90))
            ]
            occluded = gr.Checkbox(label="Occluded", elem_id="occluded")
            with gr.Row():
                edges = [gr.Number(label=name, min_width=60) for name in Box._fields]
            with gr.Row():
                back = gr.Button("Back (P)", min_width=90, elem_id="back")
                skip = gr.Button("Skip (N)", min_width=90, elem_id="skip")
                confirm = gr.Button("Confirm (↵)", variant="primary", min_width=150, elem_id="confirm")
            gr.Markdown(KEYS)
    state, controls = gr.State(), [occluded, *angles, *edges]

    def drawn(work: Labelling, label: Annotation) -> Pixels:
        assert label.viewpoint
        return _close_up(label.source.path, label.detection.box).drawn(
            backend.predictor.model, work.item.cad, label.viewpoint
        )

    def shown(work: Labelling, at_end: bool = False) -> list[Any]:
        label = work.item.label
        photo, item = f"{work.photo_at + 1} of {len(work.photos)}", f"{work.item_at + 1} of {len(work.items)}"
        lines = [
            f"{label.source.name}: photo {photo}, object {item}",
            STATES[label.confirmed] if work.item.saved else "the model's guess",
            *["That is the end of the folder."] * at_end,
            *(f"Passed over {work.unreadable.pop(path)}" for path in list(work.unreadable)),
        ]
        values = [label.occluded != "0", *(label.viewpoint or ()), *(label.detection.box or ())]
        return [work, drawn(work, label), "\n".join(lines), *values]

    def open_folder(name: str, detecting: bool) -> list[Any]:
        if not (name := name.strip().strip("\"'")):
            raise SvpError("name a folder of photos")
        return shown(Labelling(Path(name).expanduser(), backend.predictor, partial(backend.look, detect=detecting)))

    def move(direction: int, confirming: bool, work: Labelling | None, *values: Any) -> list[Any]:
        if work is None:
            raise SvpError("open a folder first")
        if confirming:
            work.confirm(_edited(work, *values))
        elif direction > 0:
            work.skip()
        return shown(work, at_end=not work.step(direction))

    def redraw(work: Labelling | None, *values: Any) -> Any:
        try:
            return drawn(work, _edited(work, *values)) if work else gr.skip()
        except SvpError:  # a box that is half typed
            return gr.skip()

    # One at a time, as they all act on the object in hand.
    options: dict[str, Any] = {"show_progress": "hidden", "concurrency_id": "labelling"}
    outputs = [state, stage, place, *controls]
    gr.on(
        [start.click, folder.submit, *[page.load] * bool(photos)], plainly(open_folder), [folder, detect], outputs
    ).then(
        None,
        js="() => document.activeElement.blur()",  # so that the keys act at once
    )
    for button, direction, confirming in ((back, -1, False), (skip, 1, False), (confirm, 1, True)):
        button.click(plainly(partial(move, direction, confirming)), [state, *controls], outputs, **options)
    turned = [slider.input for slider in angles] + [number.input for number in edges]
    gr.on(turned, redraw, [state, *controls], stage, trigger_mode="always_last", **options)


def _edited(work: Labelling, occluded: bool, *numbers: float | None) -> Annotation:
    label, (azimuth, elevation, tilt, *edges) = work.item.label, np.array(numbers, float).tolist()
    if np.isnan([azimuth, elevation, tilt]).any():
        raise SvpError("an angle is empty")
    detection = replace(label.detection, box=_photo(label.source.path).checked_box(Box(*edges)))
    level = "0" if not occluded else "1" if label.occluded == "0" else label.occluded
    return replace(label, detection=detection, viewpoint=Viewpoint(azimuth % 360, elevation, tilt), occluded=level)


@lru_cache(1)
def _photo(path: Path) -> Frame:
    return read_photo(path)


@lru_cache(4)
def _close_up(path: Path, box: Box) -> CloseUp:
    return CloseUp.of(_photo(path), box, STAGE)
