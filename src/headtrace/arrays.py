"""Array types, and the one way in which hot loops are compiled."""

import gc
import os
import stat
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and let other threads run meanwhile."""
    return _jit(function, nogil=True)


def compiled_with_gil(function: Function) -> Function:
    """As `compiled`, for a function too short to be worth releasing the GIL for."""
    return _jit(function)


def inlined(function: Function) -> Function:
    """As `compiled`, for a small function that a hot loop calls."""
    return _jit(function, forceinline=True)


@cache
def start_numba(without: tuple[str, ...] = ("scipy.linalg",)) -> None:
    """Numba would import these modules as it starts, which takes 0.2 s. Our loops do not use them.

    Without SciPy's BLAS at this moment, Numba's `np.correlate` and `np.convolve` use plain loops.
    """
    refusal: Any = _Refusal(without, threading.get_ident())
    sys.meta_path.insert(0, refusal)
    was_collecting = gc.isenabled()
    gc.disable()  # it makes many objects, and hardly any garbage
    try:
        compiled(_nothing)()
    finally:
        sys.meta_path.remove(refusal)
        if was_collecting:
            gc.enable()


class _Refusal(NamedTuple):
    """A finder of modules that fails some imports, in one thread alone."""

    names: tuple[str, ...]
    thread: int

    def find_spec(self, name: str, *_: object) -> None:
        if name in self.names and threading.get_ident() == self.thread:
            raise ModuleNotFoundError(name, name=name)


def _nothing() -> None:
    pass


def _jit(function: Function, **options: bool) -> Function:
    import numba  # slow to import, and most users of this module want only the types

    # Every fast-math licence but the two that assume no NaN or infinity: NaN means unknown here.
    fastmath = {"reassoc", "contract", "arcp", "afn", "nsz"}
    jit: Any = partial(numba.njit, function, error_model="numpy", fastmath=fastmath, **options)
    with suppress(RuntimeError):  # Numba can write neither beside the source nor in the home folder
        return cast(Function, jit(cache=True))
    with suppress(OSError, RuntimeError):
        cast(Any, numba.config).CACHE_DIR = str(_private_temporary_folder())
        return cast(Function, jit(cache=True))
    return cast(Function, jit())


def _private_temporary_folder() -> Path:
    """The same in every run. Whoever could write to a cache of code could act as this user."""
    if not hasattr(os, "getuid"):  # Windows gives each user a temporary folder
        return Path(tempfile.gettempdir(), "headtrace")
    folder = Path(tempfile.gettempdir(), f"headtrace-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o77:
        raise PermissionError(f"{folder} is open to other users")
    return folder
