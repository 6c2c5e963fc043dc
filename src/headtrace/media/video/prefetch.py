"""Reading ahead in a stream of items."""

import threading
from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

from headtrace.threads import Job, thread_pool

Item = TypeVar("Item")


class Prefetcher(Generic[Item]):
    """Yields the same items, then any exception, while idle threads fetch up to `count` ahead."""

    def __init__(self, items: Iterator[Item], count: int) -> None:
        self._items, self._count, self._pool = items, count, thread_pool()
        self._burst = max(count // 6, 1)
        """Fetched by one job. Small frames decode faster in a run, with fewer wake-ups."""
        self._ready: deque[Item | BaseException] = deque()
        self._job: Job[None] | None = None
        self._has_ended = False
        self._producer: int | None = None
        self._scheduling, self._producing = threading.Lock(), threading.Lock()

    def __iter__(self) -> Iterator[Item]:
        while True:
            while not self._ready and (job := self._schedule(is_needed=True)):
                job.result()
            if not self._ready or isinstance(item := self._ready.popleft(), StopIteration):
                return
            if isinstance(item, BaseException):
                raise item
            self._schedule()
            yield item
            del item

    def stop(self) -> bool:
        """Whether the source is now free to be closed: no thread touches it again."""
        self._has_ended = True
        if self._producer == threading.get_ident():
            return False  # called by the garbage collector, in the midst of the source's own code
        with self._producing:
            self._ready.clear()
        return True

    def _schedule(self, is_needed: bool = False) -> Job[None] | None:
        with self._scheduling:
            has_room = len(self._ready) + self._burst <= max(self._count, is_needed)
            if has_room and not (self._job or self._has_ended):
                # The source is sequential, so it gets priority once the buffer runs low.
                is_low = 2 * len(self._ready) <= self._count
                self._job = self._pool.submit(self._produce, "high" if is_low else "low")
            return self._job

    def _produce(self) -> None:
        with self._producing:
            try:
                self._producer = threading.get_ident()
                for _ in range(self._burst):
                    if not self._has_ended:
                        self._ready.append(next(self._items))
            except BaseException as end:
                self._ready.append(end)
                self._has_ended = True
                if not isinstance(end, Exception):  # Ctrl-C is not queued behind the items
                    raise
            finally:
                self._producer = None
        with self._scheduling:
            self._job = None
        self._schedule()
