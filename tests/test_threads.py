import threading
import time
import warnings
from itertools import count, islice

import pytest

from headtrace import threads
from headtrace.media.video.prefetch import Prefetcher
from headtrace.threads import ThreadPool, ignoring_warnings


@pytest.fixture(params=[0, 1, 3], ids=lambda helpers: f"{helpers} helpers")
def pool(request, monkeypatch):
    pool = ThreadPool(request.param)
    monkeypatch.setattr("headtrace.media.video.prefetch.thread_pool", lambda: pool)
    return pool


def test_each_job_is_done_once_and_results_keep_their_order(pool):
    done = []

    def work(number):
        time.sleep(number % 3 / 5000)
        done.append(number)
        return sum(pool.map(abs, [number, -number]))  # a job may hand out jobs of its own

    assert list(pool.map(work, range(300))) == list(range(0, 600, 2))
    assert sorted(done) == list(range(300))


def test_an_error_comes_in_its_turn_and_nothing_runs_after_it(pool):
    ended = []

    def work(number):
        time.sleep(0.002)
        ended.append(number)
        return 6 // (2 - number)

    results = pool.map(work, count())
    assert list(islice(results, 2)) == [3, 6]
    with pytest.raises(ZeroDivisionError):
        next(results)
    at_the_error = len(ended)
    time.sleep(0.03)
    assert len(ended) == at_the_error


def test_shared_calls_are_all_made_before_it_returns(pool):
    done = []
    pool.share(lambda n: time.sleep(n % 3 / 1000) or done.append(n), 20)
    assert sorted(done) == list(range(20))
    with pytest.raises(ZeroDivisionError):
        pool.share(lambda n: 1 / (n - 1), 2)


def test_a_caller_that_waits_does_the_next_job_meanwhile():
    pool, begun, released = ThreadPool(1), threading.Event(), threading.Event()
    first = pool.submit(lambda: begun.set() or released.wait(10))
    begun.wait(10)
    pool.submit(released.set, "low")
    assert first.result()


def test_jobs_that_the_caller_does_itself_leave_no_calls_waiting_for_a_busy_helper():
    pool, begun, released = ThreadPool(1), threading.Event(), threading.Event()
    pool.submit(lambda: begun.set() or released.wait(10))
    begun.wait(10)
    assert sum(pool.map(abs, range(100))) == 4950
    calls = pool._helpers._work_queue.qsize()
    released.set()
    assert calls == 1


def test_reading_ahead_gives_every_item_and_then_the_error(pool):
    def source():
        yield from range(2000)
        raise KeyError

    items = iter(Prefetcher(source(), 3))
    assert list(islice(items, 2000)) == list(range(2000))
    with pytest.raises(KeyError):
        next(items)
    for ahead in (0, 1, 30):
        assert list(Prefetcher(iter(range(100)), ahead)) == list(range(100))


def test_reading_ahead_keeps_to_its_count_and_stops_when_told(pool):
    source = count()
    ahead = Prefetcher(source, 5)
    items = iter(ahead)
    assert next(items) == 0
    time.sleep(0.02)
    assert ahead.stop()
    assert list(items) == []
    assert next(source) <= 6


def test_being_stopped_from_within_the_source_neither_hangs_nor_frees_it(pool):
    verdicts = []

    def source():
        yield verdicts.append(ahead.stop())

    ahead = Prefetcher(source(), 2)
    list(ahead)
    assert verdicts == [False]


def test_a_source_that_ctrl_c_has_broken_does_not_pass_for_finished(monkeypatch):
    def source():
        yield 0
        raise KeyboardInterrupt

    monkeypatch.setattr("headtrace.media.video.prefetch.thread_pool", lambda: ThreadPool(0))
    ahead = Prefetcher(source(), 2)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            list(ahead)


def test_helpers_end_with_the_thread_that_they_help(monkeypatch):
    monkeypatch.setattr(threads, "core_count", lambda: 2)
    helpers, begun = [], threading.Event()

    def use():
        threads.thread_pool().submit(
            lambda: helpers.append(threading.current_thread()) or begun.set()
        )
        begun.wait(10)

    (user := threading.Thread(target=use)).start()
    user.join()
    helpers[0].join(10)
    assert helpers[0] is not user and not helpers[0].is_alive()


def test_warnings_come_back_however_the_blocks_overlap():
    with warnings.catch_warnings(action="error"):
        first, second = ignoring_warnings(), ignoring_warnings()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        warnings.warn("still ignored", stacklevel=1)
        second.__exit__(None, None, None)
        with pytest.raises(UserWarning), ignoring_warnings("PIL"):
            warnings.warn("not from Pillow", stacklevel=1)
