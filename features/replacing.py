"""What a new model may replace: only a model, and never the sole copy of a trained one."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from features.cache import digest
from predict.model import FORMAT
from viewpoint.errors import SvpError
from viewpoint.running.outputs import Outputs
from viewpoint.running.terminal import log


def cache_folder(model: Path) -> Path:
    """Raises SvpError, before any work is done, if `model` names some other file."""
    _stored_recipe(model)
    return model.with_name(f"{model.name}.cache")


def keep_if_trained(model: Path, successor: dict[str, Any]) -> None:
    """Copy it to a free name, unless the successor's recipe shows the same run, carried on."""
    if "samples_trained" not in (stored := _stored_recipe(model)):
        return
    if stored.get("run", "") == successor.get("run") and stored["samples_trained"] <= successor["samples_trained"]:
        return
    outputs, contents = Outputs(model.parent), digest(model.read_bytes())
    with outputs.writing(
        kept := outputs.claim(model.with_stem(f"{model.stem}-trained"), contents), contents
    ) as partial:
        shutil.copyfile(model, partial)
    log.warning("%s held a trained model, which is kept as %s", model, kept)


def _stored_recipe(model: Path) -> dict[str, Any]:
    if not os.path.lexists(model):
        return {}
    try:
        with FORMAT.open(model) as file, FORMAT.reporting_damage(model):
            return dict(json.loads(file.attrs["description"])["recipe"])
    except SvpError as error:
        raise SvpError(f"{error}. It will not be replaced; move it away first") from error
