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

from viewpoint.errors import SvpError
from viewpoint.running.atomic import atomic_path

SIGNATURE = '<meta name="generator" content="SVP">'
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
    """Raise SvpError if writing the page, and its JSON, would replace files that are not ours."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not (path.exists() and SIGNATURE.encode() in path.read_bytes()):
        for taken in filter(Path.exists, (path, path.with_suffix(".json"))):
            raise SvpError(f"{taken}: SVP did not write it, and will not replace it; name another folder")


def write_page(path: Path, json: str, **values: Any) -> None:
    """From the template of the same name."""
    check_page(path)
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    for target, text in ((path, templates.get_template(path.name).render(values)), (path.with_suffix(".json"), json)):
        with atomic_path(target) as partial:
            partial.write_text(text, "utf-8", "backslashreplace")
