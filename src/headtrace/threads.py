"""Spreading one file's work over a few threads, for work that leaves the interpreter free.

A thread for each stage would often leave one core idle while two stages share the other. So there
is a thread for each core, the caller's among them, and each takes whatever job is waiting.
"""

import os
import re
import threading
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any, Generic, Literal, TypeVar, cast, get_args

Item = TypeVar("Item")
Result = TypeVar("Result")
Turn = Literal["first", "next", "last"]

_MAX_HELPERS = 3
"""Enough for the decoder and two frames. Each loads its own copy of the networks that it runs."""
_OWN = threading.local()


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

    def cancel(self) -> None:
        """If it has begun, wait for its end."""
        with self._running:
            self._call = None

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
        # The helpers must not keep their crew alive: they end when it goes.
        join = partial(_join, weakref.proxy(self))
        self._helpers = ThreadPoolExecutor(helpers, "headtrace", join) if helpers else None
        self._uncalled = threading.Semaphore(helpers)
        """A busy helper needs no second call. Calls would pile up, one for every frame."""
        self._waiting: dict[Turn, deque[Job[Any]]] = {turn: deque() for turn in get_args(Turn)}

    def start(self, call: Callable[[], Result], turn: Turn = "next") -> Job[Result]:
        """Whatever its turn, a job is done at once when its result is wanted."""
        job = Job(call, self)
        if self._helpers:
            self._waiting[turn].append(job)
            try:
                if self._uncalled.acquire(blocking=False):
                    self._helpers.submit(self._help)
            except RuntimeError:  # Python is exiting, and starts nothing more
                self._helpers = None
        return job

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], ahead: int = 8
    ) -> Generator[Result, None, None]:
        """The results in order. While one is being used, the next `ahead` are being made."""
        calls, jobs = (partial(function, item) for item in items), deque[Job[Result]]()
        try:
            jobs += map(self.start, islice(calls, ahead + 1))
            while jobs:
                yield jobs[0].result()
                jobs.popleft()
                jobs += map(self.start, islice(calls, 1))
        finally:
            for job in reversed(jobs):
                job.cancel()

    def do_next(self) -> bool:
        """Do one job, and say whether there was one."""
        for jobs in self._waiting.values():
            try:
                job = jobs.popleft()
            except IndexError:
                continue
            job.do(wait=False)
            return True
        return False

    def _help(self) -> None:
        self._uncalled.release()
        while self.do_next():
            pass


def crew() -> Crew:
    """The calling thread's. It outlives each file, and so do the networks that it has loaded."""
    if getattr(_OWN, "process", None) != os.getpid():  # a forked process inherits no threads
        _join(Crew(min(core_count() - 1, _MAX_HELPERS)))
    return _OWN.crew


def _join(crew: Crew) -> None:
    _OWN.process, _OWN.crew = os.getpid(), crew


@contextmanager
def ignoring_warnings(module: str = "") -> Iterator[None]:
    """Unlike the standard library's way, this cannot leave them ignored when threads overlap."""
    rule, rules = ("ignore", None, Warning, re.compile(module), 0), cast(Any, warnings.filters)
    rules.insert(0, rule)
    try:
        yield
    finally:
        with suppress(ValueError):
            rules.remove(rule)
