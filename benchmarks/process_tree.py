"""The cost of a command that has workers, or that serves until it is stopped."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from clips import Cost


def measure_tree(
    *command: str | Path, until: Callable[[subprocess.Popen], None] | None = None
) -> Cost:
    """With the memory of the command and its workers together; shared pages count for each.

    A server is stopped when `until` returns.
    """
    start_s, ended, sizes = time.perf_counter(), threading.Event(), [0]
    with tempfile.TemporaryFile() as errors:
        output = subprocess.PIPE if until else subprocess.DEVNULL
        process = psutil.Popen(command, stdout=output, stderr=errors)

        def watch() -> None:
            while not ended.wait(0.2):
                with suppress(psutil.Error):
                    tree = [process, *process.children(recursive=True)]
                    sizes.append(sum(one.memory_info().rss for one in tree))

        threading.Thread(target=watch, daemon=True).start()
        if until:
            try:
                until(process)
            finally:
                process.kill()
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start_s
        ended.set()
        if status and not until:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
    peak_mb = max(*sizes, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)) / 1e6
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, peak_mb)
