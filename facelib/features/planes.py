"""Planes: flat arrays with one entry for each window position, which features read at fixed offsets.

Neighbouring windows read neighbouring entries, so a feature runs along a whole row of windows at once.
A *tap* is one read, given as (plane, row, column) from the window's own position.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import DTypeLike, NDArray

from facelib.compiled import inlined, kernel

Array = NDArray[Any]
Size = tuple[int, int]  # width, height
Reader = Callable[[Any], float]  # one feature -> its value in one window

# Unsigned indices spare Numba its check for negative ones, which would stop loops from vectorising.
index = np.uint64

_PLANE_SIZE = 73_792  # not a power of two, or the planes would compete for the same cache lines
_buffers = threading.local()


class Recipe(NamedTuple):
    """What a family needs to know to make its planes."""

    window: Size
    stride: int
    min_contrast: float = 0.0
    tilted: bool = False


def scratch(name: str, size: int, dtype: DTypeLike) -> Array:
    """This thread's reusable flat buffer of that name. Fresh arrays cost more in page faults than in sums."""
    buffers: dict[Any, Array] = vars(_buffers)
    held = buffers.get((name, dtype))
    if held is None or len(held) < size:
        held = buffers[name, dtype] = np.zeros(size, dtype)
    return held[:size]


def work_for(planes: Array) -> Array:
    """The room that any family needs to make these planes: eight more of them."""
    return scratch("work", 8 * planes.shape[1], np.uint32).reshape(8, -1)


@register_jitable
def plane_shape(pixels: tuple[int, ...], stride: int) -> tuple[int, int]:
    """The rows and the pitch (entries a row) of the planes made from pixels of this shape."""
    return pixels[0] // stride + 1, pixels[1] // stride + 1


def plane_size(entries: int) -> int:
    """The room to give a plane. Few sizes occur, so that a cascade is laid out for each just once."""
    return _PLANE_SIZE << ((entries - 1) // _PLANE_SIZE).bit_length()


def phase_taps(x: Array, y: Array, stride: int) -> Array:
    """Where `split_phases` puts the entry (y, x) of a table."""
    return np.stack([y % stride * stride + x % stride, y // stride, x // stride], axis=-1)


@kernel
def split_phases(table: Array, stride: int, pitch: int, planes: Array) -> None:
    """Copy a table into one plane, or for a stride of 2 into four: even and odd rows and columns apart."""
    height, width = table.shape
    for y in range(height):
        row, start = table[y], y // stride * pitch
        even = planes[y % stride * stride, start:]
        if stride == 1:
            for x in range(width):
                even[x] = row[x]
        else:
            odd = planes[y % 2 * 2 + 1, start:]
            for x in range(width // 2):
                even[x], odd[x] = row[index(2 * x)], row[index(2 * x + 1)]
            if width % 2:
                even[width // 2] = row[width - 1]


@inlined
def offset(node: Any, tap: int, pitch: int) -> Any:
    """How far a node's tap lies from the window's position."""
    return index(node.base[tap]) + index(node.row[tap]) * index(pitch)


def node_dtype(taps: int, *fields: tuple[Any, ...]) -> np.dtype[Any]:
    """A tree node as the kernels read it: its two children, its taps, and the family's own fields."""
    return np.dtype(
        [("next", "u4", (2,)), ("base", "u4", (taps,)), ("row", "u4", (taps,)), *fields], align=True
    )
