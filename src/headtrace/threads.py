"""Spreading one file's work over a few threads, for work that leaves the interpreter free.

A thread for each stage would often leave one core idle while two stages share the other. So there
is a thread for each core, the caller's among them, and each takes whatever job is waiting.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_HELPERS = 3
"""Enough for the decoder and two frames. Each loads its own copy of the networks that it runs."""


def core_count() -> int:
    """The cores that this process may use, which a cluster's scheduler may have limited."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Job(Generic[Result]):
    """A call that is made once, by whichever thread comes to it first."""

    def __init__(self, call: Callable[[], Result], crew: "Crew") -> None:
        self._call: Callable[[], Result] | None = call
        self._crew, self._running = crew, threading.Lock()
        self._error: Exception | None = None

    def result(self) -> Result:
        while self._running.locked() and self._crew.do_next():
            pass
        self.do(wait=True)
        if self._error:
            raise self._error
        return self._result

    def do(self, wait: bool) -> None:
        if wait or not self._running.locked():
            with self._running:
                try:
                    if self._call:
                        self._result = self._call()
                except Exception as error:
                    self._error = error
                self._call = None


class Crew:
    def __init__(self, helpers: int) -> None:
        self._helpers = ThreadPoolExecutor(helpers, "headtrace") if helpers else None
        self._waiting: tuple[deque[Job[Any]], ...] = deque(), deque()

    def start(self, call: Callable[[], Result], can_wait: bool = False) -> Job[Result]:
        """A job that `can_wait` is done when no other is waiting, or when its result is wanted."""
        job = Job(call, self)
        if self._helpers:
            self._waiting[can_wait].append(job)
            with suppress(RuntimeError):  # Python is exiting, and starts nothing more
                self._helpers.submit(self.do_next)
        return job

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        jobs = [self.start(partial(function, item)) for item in items]
        return [job.result() for job in jobs]

    def do_next(self) -> bool:
        """Do one job, and say whether there was one."""
        for jobs in self._waiting:
            try:
                job = jobs.popleft()
            except IndexError:
                continue
            job.do(wait=False)
            return True
        return False


def crew() -> Crew:
    """The calling thread's. It outlives each file, and so do the networks that it has loaded."""
    return _crew_of(os.getpid(), threading.get_ident())  # a forked process inherits no threads


@lru_cache(maxsize=64)
def _crew_of(process: int, thread: int) -> Crew:
    return Crew(min(core_count() - 1, _MAX_HELPERS))
