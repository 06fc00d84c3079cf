"""The worker's end of `render.worker`: one call comes in on stdin, and lines of JSON go back."""

import contextlib
import ctypes
import faulthandler
import json
import os
import pickle
import pkgutil
import signal
import sys
from pathlib import Path
from typing import Any

from render.worker import STALL_SECONDS
from viewpoint.errors import SvpError, cause_of
from viewpoint.running.atomic import DiskFullError

PR_SET_PDEATHSIG = 1


def main() -> None:
    if sys.platform == "linux":  # elsewhere the next report to a dead parent ends the process
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        with contextlib.suppress(OSError):  # when memory runs out, the kernel should end this process, not the job
            Path("/proc/self/oom_score_adj").write_text("1000")
    reports = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Blender prints to stdout

    def report(**message: Any) -> None:
        print(json.dumps(message), file=reports, flush=True)
        # This watchdog is a C thread, so it fires even when Blender hangs holding the interpreter.
        faulthandler.dump_traceback_later(STALL_SECONDS, exit=True)

    function, arguments = pickle.load(sys.stdin.buffer)
    report(advance=0)
    call = pkgutil.resolve_name(f"render.blender.{function}")
    try:
        report(result=call(lambda count: report(advance=count), *arguments))
    except DiskFullError as error:
        report(disk_full=[error.errno, error.strerror, error.filename])
    except (SvpError, OSError) as error:
        report(error=cause_of(error))


if __name__ == "__main__":
    main()
