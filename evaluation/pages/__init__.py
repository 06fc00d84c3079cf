"""Self-contained HTML pages: every picture is inside the file, and every name stays text."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from viewpoint.running.outputs import Outputs

PANEL = (4.4, 3.3)  # inches

matplotlib.rcParams.update(
    {
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 11,
        "legend.fontsize": 8,
    }
)


def panel(title: str, across: str, up: str, figure: Any = None) -> Axes:
    axes = (figure or Figure(PANEL, layout="constrained")).add_subplot(title=title, xlabel=across, ylabel=up)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)
    return axes


def embedded(picture: Any) -> str:
    """A figure or a PIL picture as a data address."""
    buffer = io.BytesIO()
    if photo := isinstance(picture, Image.Image):
        picture.save(buffer, "JPEG", quality=85)
    else:
        picture.savefig(buffer, format="png", dpi=150)
    return f"data:image/{'jpeg' if photo else 'png'};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def check_page(path: Path) -> None:
    """Raise SvpError if the page, or its JSON, could not be written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for target in (path, path.with_suffix(".json")):
        Outputs(path.parent).check(target)


def write_page(path: Path, json: str, **values: Any) -> None:
    """From the template of the same name."""
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    for target, text in ((path, templates.get_template(path.name).render(values)), (path.with_suffix(".json"), json)):
        with Outputs(path.parent).writing(target) as partial:
            partial.write_text(text, "utf-8", "backslashreplace")
