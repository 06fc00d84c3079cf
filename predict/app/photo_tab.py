"""The first tab: drop in a photo, and see what is found in it."""

from pathlib import Path
from typing import Any

import gradio as gr

from predict.app.backend import Backend, plainly
from predict.draw.marks import dial
from predict.draw.overlay import draw_predictions
from predict.draw.posed_mesh import PosedMesh
from predict.prediction import Prediction, Status
from predict.views import side_name
from viewpoint.errors import SvpError

NEAREST_SHOWN, DIAL_SIDE, LONGEST_SIDE = 3, 360, 1800


def build_photo_tab(backend: Backend) -> None:
    with gr.Row():
        with gr.Column(scale=1):
            # A file, not an image component, which would re-encode it and refuse some formats.
            photo = gr.File(label="Photo", height=150, elem_id="photo")
            detect = gr.Checkbox(True, label="Find the vehicles in it")
            chosen = gr.Radio([], label="Vehicles", elem_id="vehicles")
        with gr.Column(scale=3):
            drawing = gr.Image(
                label="Viewpoints",
                format="jpeg",
                interactive=False,
                elem_id="drawing",
                buttons=["fullscreen", "download"],
                height=460,
            )
            with gr.Row():
                polar = gr.Image(
                    label="Azimuth", format="png", interactive=False, height=280, scale=1, elem_id="dial", buttons=[]
                )
                renders = gr.Gallery(
                    label="Nearest renders",
                    format="png",
                    columns=3,
                    height=280,
                    buttons=[],
                    object_fit="contain",
                    scale=2,
                    elem_id="renders",
                )
    found = gr.State([])

    @plainly
    def look(path: str | None, detecting: bool) -> tuple[Any, ...]:
        if not path:
            return [], None, gr.Radio(choices=[], value=None), None, None
        try:
            views = backend.look(Path(path), detecting)
        except SvpError as error:
            raise SvpError(str(error).replace(path, Path(path).name)) from error
        picture = draw_predictions(backend.predictor.model, path, views, LONGEST_SIDE)
        choices = [(_summary(view), number) for number, view in enumerate(views)]
        return views, picture, gr.Radio(choices=choices, value=0), *detail(path, views, 0)

    def detail(path: str, views: list[Prediction], number: int) -> tuple[Any, ...]:
        view, model = views[number], backend.predictor.model
        matches = backend.predictor.nearest_cads(path, view.detection)[:NEAREST_SHOWN]
        pictures = [
            (PosedMesh.of(model, near.cad, near.azimuth, near.elevation).picture(), near.cad) for near in matches
        ]
        return dial(view.distribution, view.azimuth, DIAL_SIDE, names=True), pictures

    gr.on([photo.change, detect.input], look, [photo, detect], [found, drawing, chosen, polar, renders])
    chosen.input(plainly(detail), [photo, found, chosen], [polar, renders], show_progress="hidden")


def _summary(view: Prediction) -> str:
    if view.status is Status.NO_OBJECT:
        return "no whole object"
    angles = f"az {round(view.azimuth) % 360}°, el {view.elevation:z.0f}°"
    return f"{side_name(view.azimuth)}: {angles}, {view.confidence:.0%} sure"
