"""Array types, and the one way in which hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and let other threads run meanwhile.

    Where start-up counts, avoid NumPy's reductions (`.sum()`, `.mean()`) in such a function:
    loading one makes Numba import SciPy's linear algebra, which takes 0.2 s.
    """
    return _jit(function, nogil=True)


def brief(function: Function) -> Function:
    """As `compiled`, for a function that is done sooner than another thread could take over."""
    return _jit(function)


def inlined(function: Function) -> Function:
    """As `compiled`, for a small function that a hot loop calls and that makes no array."""
    # Counting references to array arguments would cost more than such a function's own work.
    return _jit(function, forceinline=True, _nrt=False)


def _jit(function: Function, **options: bool) -> Function:
    import numba  # slow to import, and most users of this module want only the types
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class Cache(FunctionCache):
        def load_overload(self, sig: Any, target_context: Any) -> Any:
            # Numba would first set up its whole compiler, at a cost of 0.25 s and 40 MB. Code
            # that is already compiled needs only the runtime.
            rtsys.initialize(target_context)
            with suppress(OSError):
                return self._load_overload(sig, target_context)

    # Every fast-math licence but the two that assume no NaN or infinity: NaN means unknown here.
    fastmath = {"reassoc", "contract", "arcp", "afn", "nsz"}
    njit: Any = numba.njit  # its stubs leave out `_nrt`
    jit = njit(function, error_model="numpy", fastmath=fastmath, **options)
    jit._cache = Cache(function)
    return cast(Function, jit)
