"""Worker processes on this machine, each on one call at a time.

The standard library's pool will not do: one death breaks all its calls, it cannot be stopped in
mid-call, and its workers run the user's script again.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, cast

from headtrace.errors import UsageError

# Ctrl-C reaches every process in a terminal, and is the parent's to handle.
_SERVE = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    f"from {__name__} import serve; serve()"
)
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise UsageError(f"the number of jobs must be at least 1, not {jobs}")


class LocalPool:
    def __init__(self, jobs: int) -> None:
        self._jobs, self._threads = jobs, ThreadPoolExecutor(jobs)
        self._started: list[subprocess.Popen[bytes]] = []
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def capacity(self) -> int:
        return self._jobs

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        return self._threads.submit(self._call, self._free_worker(), pickle.dumps(call))

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def close(self) -> None:
        for worker in self._started:
            worker.kill()
        self._threads.shutdown()
        for worker in self._started:
            _terminate(worker)

    def _free_worker(self) -> subprocess.Popen[bytes]:
        with suppress(Empty):
            while (worker := self._idle.get_nowait()).poll() is not None:
                _terminate(worker)
            return worker
        environment = _ONE_THREAD | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(sys.path)}
        command, pipe = [sys.executable, "-P", "-c", _SERVE], subprocess.PIPE
        self._started.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment))
        return self._started[-1]

    def _call(self, worker: subprocess.Popen[bytes], call: bytes) -> Any:
        calls, replies = cast(IO[bytes], worker.stdin), cast(IO[bytes], worker.stdout)
        try:
            pickle.dump(call, calls)
            calls.flush()
            result, error = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            _terminate(worker)
            return None
        self._idle.put(worker)
        if error is not None:
            raise error
        return result


def _terminate(worker: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), worker:
        worker.kill()


def serve() -> None:
    """Run the parent's calls. Exit at once when its pipe closes, even if it was killed."""
    gc.set_threshold(20_000)  # collecting while the libraries load would take 0.1 s
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # On Windows, loading NumPy or SciPy inspects standard input, and so would wait for as long as
    # another thread is reading it.
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)  # what a library prints must not get among the replies
    calls: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(requests))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            reply = pickle.dumps((pickle.loads(calls.get())(), None))
        except Exception as error:
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            reply = pickle.dumps((None, error))
        replies.write(reply)
        replies.flush()
