"""Call a function of `render.blender` in a fresh Blender process.

Blender leaks, can abort, and breaks multiprocessing once imported, so it never runs in the caller's process.
"""

import importlib.util
import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from viewpoint.errors import SvpError
from viewpoint.running.atomic import DiskFullError
from viewpoint.running.terminal import Advance

# Seconds that Blender may go without progress.
STALL_SECONDS = float(os.environ.get("SVP_STALL_SECONDS", 900))
BLENDER_ENVIRONMENT, SCRIPTS = Path(sys.prefix, "blender"), ("bin", "Scripts")
KILLED = -9  # the status after SIGKILL, for which Windows has no name


def blender_python() -> str:
    """The interpreter that has bpy, which is built for one version of Python only. Raises SvpError if there is none."""
    if importlib.util.find_spec("bpy"):
        return sys.executable
    if found := shutil.which("python", path=os.pathsep.join(str(BLENDER_ENVIRONMENT / name) for name in SCRIPTS)):
        return found
    raise SvpError(
        "rendering needs Blender's bpy module, which is built for Python 3.13, and not for Linux on Arm. Run "
        f"`make install-render`, or install '.[render]' in a Python 3.13 environment at {BLENDER_ENVIRONMENT}"
    )


def run_in_blender(function: str, *arguments: Any, threads: int = 1, advance: Advance = lambda count: None) -> Any:
    """The result of 'module:function', called with a way to report progress and then the arguments.

    Raises SvpError if it fails, or if Blender crashes or stalls.
    """
    with tempfile.TemporaryDirectory(prefix="svp-") as scratch, tempfile.TemporaryFile() as chatter:
        python = blender_python()
        environment = os.environ | {
            # Another version of Python cannot use this one's compiled packages, and has its own.
            **({"PYTHONPATH": os.pathsep.join(_import_paths())} if python == sys.executable else {}),
            "TMPDIR": scratch,
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "OPENCV_FOR_THREADS_NUM": "1",
            # Keep freed memory: handing each view's buffers back to the system costs a tenth of its time.
            "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
            "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
            "LP_NUM_THREADS": str(threads if threads > 1 else 0),  # 0 makes software GL draw in the calling thread
        }
        command = [python, "-P", "-m", "render.blender.child"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=chatter, env=environment) as child:
            assert child.stdin and child.stdout
            try:
                pickle.dump((function, arguments), child.stdin)
                child.stdin.close()
                for line in child.stdout:
                    match json.loads(line):
                        case {"advance": count}:
                            advance(count)
                        case {"result": result}:
                            return result
                        case {"error": message}:
                            raise SvpError(message)
                        case {"disk_full": details}:
                            raise DiskFullError(*details)
                status = child.wait()
            finally:
                child.kill()
        chatter.seek(0)
        raise SvpError(_explain_death(status, chatter.read().decode(errors="replace")))


def _import_paths() -> list[str]:
    """This process's, less Blender's scripts: importing bpy adds them, and one of them would then stand in for it."""
    paths = [Path(entry).absolute() for entry in sys.path]
    if bpy := sys.modules.get("bpy"):
        paths = [path for path in paths if not path.is_relative_to(bpy.utils.resource_path("LOCAL"))]
    return list(map(str, paths))


def _explain_death(status: int, chatter: str) -> str:
    if "\nTimeout (" in f"\n{chatter}":
        return f"Blender made no progress for {STALL_SECONDS:g} seconds; SVP_STALL_SECONDS sets that limit"
    if status == KILLED or re.search("MemoryError|bad_alloc|alloc returns null", chatter):
        return "Blender ran out of memory, or was killed"
    if status < 0:
        return f"Blender died ({signal.strsignal(-status)})"
    return "Blender stopped: " + (chatter.strip().splitlines() or [f"exit status {status}"])[-1]
