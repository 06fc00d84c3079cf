"""What both tabs share: the models, and how their errors reach the page."""

import html
from collections.abc import Callable
from functools import cached_property, wraps
from pathlib import Path
from typing import Any

import gradio as gr

from predict.detect import Finder
from predict.prediction import Prediction, Status
from predict.predictor import Predictor
from viewpoint.errors import SvpError, message_of


class Backend:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def look(self, photo: Path, detect: bool) -> list[Prediction]:
        """Whole and large ones first. Where nothing is found, the photo is taken to be a crop."""
        found = [view for view, _, _ in self._finder.find(photo)] if detect else []
        return sorted(found, key=lambda view: (view.status is Status.NO_OBJECT, -view.box.area)) or [
            self.predictor.predict(photo)
        ]

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self.predictor)


def plainly(handler: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(handler)
    def reporting(*arguments: Any) -> Any:
        try:
            return handler(*arguments)
        except (SvpError, OSError) as error:
            # Gradio shows the message as HTML, and it has a file's name in it.
            raise gr.Error(html.escape(message_of(error)), print_exception=False) from error

    return reporting
