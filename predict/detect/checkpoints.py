"""A DETR checkpoint is downloaded and exported on first use, and needs no torch after that."""

import hashlib
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from viewpoint.errors import SvpError
from viewpoint.running.atomic import atomic_path
from viewpoint.running.terminal import log

DETR = "facebook/detr-resnet-50"
# Raise this when the export changes, so that cached ones are made again.
EXPORT_VERSION = 1


def exported_detr(name: str) -> Path:
    """The ONNX file of a checkpoint, by its name on Hugging Face or its folder."""
    import platformdirs

    stamps = sorted((str(path.resolve()), path.stat().st_mtime_ns) for path in Path(name).glob("*"))
    key = hashlib.sha256(json.dumps([EXPORT_VERSION, stamps or name]).encode()).hexdigest()[:12]
    path, downloads = platformdirs.user_cache_path("svp") / f"{Path(name).name}-{key}.onnx", None
    if not path.exists() and not _can_write(path.parent):
        path = (downloads := _private_folder()) / path.name
    if not path.exists():
        with FileLock(path.with_suffix(".lock")):  # runs that start together wait for one export
            if not path.exists():
                log.info("Preparing the detector, once, as %s", path)
                from predict.detect.export import export_detector

                with atomic_path(path) as partial:
                    partial.write_bytes(export_detector(name, downloads))
    return path


def _can_write(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder.is_dir() and os.access(folder, os.W_OK)


def _private_folder() -> Path:
    """For those whose home is read-only, as it often is in containers and on clusters."""
    (folder := Path(tempfile.gettempdir(), f"svp-cache-{os.getuid()}")).mkdir(0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise SvpError(f"{folder}: it is someone else's; set XDG_CACHE_HOME to a folder that you can write to")
    return folder
