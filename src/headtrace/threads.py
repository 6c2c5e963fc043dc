"""A thread pool with priorities, for work that releases the GIL.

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
Priority = Literal["high", "normal", "low"]

_MAX_HELPERS = 3
"""Enough for the decoder, the measures and a second face."""
_LOCAL = threading.local()


def core_count() -> int:
    """The cores that this process may use, which a cluster's scheduler may have limited."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Job(Generic[Result]):
    """A call that is made once, by whichever thread comes to it first."""

    def __init__(self, call: Callable[[], Result], pool: "ThreadPool") -> None:
        self._call: Callable[[], Result] | None = call
        self._pool, self._running = pool, threading.Lock()
        self._error: Exception | None = None

    def result(self) -> Result:
        while self._running.locked() and self._pool.run_next():
            pass
        return self.finish()

    def finish(self) -> Result:
        """As `result`, but it takes on no other job while it waits, as that might be a long one."""
        self.run(wait=True)
        if self._error:
            raise self._error
        return self._result

    def cancel(self) -> None:
        """If it has begun, wait for its end."""
        with self._running:
            self._call = None

    def run(self, wait: bool) -> None:
        if wait or not self._running.locked():
            with self._running:
                try:
                    if self._call:
                        self._result = self._call()
                except Exception as error:
                    self._error = error
                self._call = None


class ThreadPool:
    def __init__(self, helpers: int) -> None:
        # The helpers must not keep their pool alive: they end when it goes.
        set_pool = partial(_set_pool, weakref.proxy(self))
        self._helpers = ThreadPoolExecutor(helpers, "headtrace", set_pool) if helpers else None
        self._wake_ups = threading.Semaphore(helpers)
        """Bounds the wake-up calls in the executor's queue, which would grow with every frame."""
        self._waiting: dict[Priority, deque[Job[Any]]] = {p: deque() for p in get_args(Priority)}

    def submit(self, call: Callable[[], Result], priority: Priority = "normal") -> Job[Result]:
        """Whatever its priority, a job that has not begun runs as soon as its result is needed."""
        job = Job(call, self)
        if self._helpers:
            self._waiting[priority].append(job)
            try:
                if self._wake_ups.acquire(blocking=False):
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
            jobs += map(self.submit, islice(calls, ahead + 1))
            while jobs:
                yield jobs[0].result()
                jobs.popleft()
                jobs += map(self.submit, islice(calls, 1))
        finally:
            for job in reversed(jobs):
                job.cancel()

    def share(self, function: Callable[[int], None], count: int) -> None:
        """Make a short call for each number below `count`. Idle threads take the last ones."""
        jobs = [self.submit(partial(function, n), "low") for n in range(count - 1, 0, -1)]
        if count:
            function(0)
        for job in reversed(jobs):
            job.finish()

    def run_next(self) -> bool:
        """Run one job, and say whether there was one."""
        for jobs in self._waiting.values():
            try:
                job = jobs.popleft()
            except IndexError:
                continue
            job.run(wait=False)
            return True
        return False

    def _help(self) -> None:
        self._wake_ups.release()
        while self.run_next():
            pass


def thread_pool() -> ThreadPool:
    """The calling thread's pool. It outlives each file."""
    if getattr(_LOCAL, "process", None) != os.getpid():  # a forked process inherits no threads
        _set_pool(ThreadPool(min(core_count() - 1, _MAX_HELPERS)))
    return _LOCAL.pool


def _set_pool(pool: ThreadPool) -> None:
    _LOCAL.process, _LOCAL.pool = os.getpid(), pool


@contextmanager
def ignoring_warnings(module: str = "") -> Iterator[None]:
    """Like `warnings.catch_warnings`, but safe when several threads use it at once."""
    rule, rules = ("ignore", None, Warning, re.compile(module), 0), cast(Any, warnings.filters)
    rules.insert(0, rule)
    try:
        yield
    finally:
        with suppress(ValueError):
            rules.remove(rule)
