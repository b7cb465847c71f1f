"""How kernels are compiled, cached and spread over threads."""

import hashlib
import logging
import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from facelib.checks import require_count

BAND_PIXELS = 800_000

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")


class _CompilingNotice(event.Listener):
    """Explains the pause, once, when a kernel is not in the cache."""

    given = False

    def on_start(self, compiling: event.Event) -> None:
        module = compiling.data["dispatcher"].py_func.__module__ or ""  # None for a function made by `exec`
        if not self.given and module.startswith("facelib."):
            self.given = True
            logging.getLogger("facelib").warning("Compiling for this machine. Later runs start quickly.")

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompilingNotice())


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on its first call, free of the interpreter's lock, and keep the result on disk."""
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        # Code cached without bounds checks must not stand in for code with them.
        return cast(Function, numba.njit(function, cache=not vars(numba.config)["BOUNDSCHECK"], **options))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(Function, numba.njit(function, **options))


def inlined(function: Function) -> Function:
    """Compile a helper into each kernel that calls it, so that the caller's loop can vectorise."""
    return cast(Function, numba.njit(function, forceinline=True, error_model="numpy"))


def kernel_using(*sources: str, **options: Any) -> Callable[[Function], Function]:
    """Like `kernel`, for one that calls compiled code in other files, named by patterns within the package.

    Numba watches only a kernel's own file, so the others' digest goes into the name that it caches under.
    """
    files = sorted(file for pattern in sources for file in Path(__file__).parent.glob(pattern))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]

    def decorate(function: Function) -> Function:
        function.__qualname__ += f"_{digest}"
        return kernel(function, **options)

    return decorate


def thread_count(threads: int | None) -> int:
    """The number of threads to use: `threads`, or one for each core that this process may run on."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    require_count("threads", threads)
    return int(threads)


_pools: dict[tuple[int, int], ThreadPoolExecutor] = {}


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> list[Result]:
    """Apply `function` to each item on several threads, in order. Calls inside it must use `threads=1`."""
    count, items = thread_count(threads), list(items)
    if count == 1 or len(items) < 2:
        return [function(item) for item in items]
    # The pools last, so that their threads keep their buffers. A forked child needs pools of its own.
    key = os.getpid(), count
    pool = _pools.get(key) or _pools.setdefault(key, ThreadPoolExecutor(count - 1, "facelib"))
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}

    def work() -> None:
        with suppress(IndexError):  # None is left.
            while True:
                number, item = waiting.popleft()
                try:
                    results[number] = function(item)
                except Exception as error:
                    errors[number] = error
                    waiting.clear()

    # The caller works too. If it waited, it would wake for each result and hold up the others.
    helpers = [pool.submit(work) for _ in range(min(count, len(items)) - 1)]
    try:
        work()
    finally:
        waiting.clear()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if errors:
        raise errors[min(errors)]
    return [results[number] for number in range(len(items))]


def in_bands(fill: Callable[[slice], object], shape: tuple[int, ...], threads: int | None) -> None:
    """Call `fill` on bands of rows that cover a picture, on threads if it is large enough to repay them."""
    count = 1 + shape[0] * shape[1] // BAND_PIXELS if thread_count(threads) > 1 else 1
    edges = [shape[0] * k // count for k in range(count + 1)]
    thread_map(fill, map(slice, edges, edges[1:]), threads)
