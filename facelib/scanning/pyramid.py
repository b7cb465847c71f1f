"""The photo at each scale, made a tile at a time."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facelib.compiled import in_bands, inlined, kernel
from facelib.features.planes import Array, Size

OVERHANG = 1 / 3  # the share of a window that may lie beyond the photo's edge


class Level(NamedTuple):
    """One scale: a grid of windows on `source` resized to `size`. Beyond the edges, edge pixels repeat."""

    source: Array
    size: Size
    stride: int
    columns: int
    rows: int
    left: int = 0  #: of the first window, so negative where windows hang over the edge
    top: int = 0

    def cut(self, x: ArrayLike, y: ArrayLike, window: Size, margin: int = 0) -> Array:
        """The pixels of the windows at these corners, each with a margin, as (windows, height, width)."""
        lefts, tops = np.array([np.ravel(x), np.ravel(y)], np.int64) - margin
        patches = np.empty((len(lefts), window[1] + 2 * margin, window[0] + 2 * margin), np.uint8)
        _resample_each(self.source, *self.size, lefts, tops, patches)
        return patches


class Pyramid(list[Level]):
    """Levels, and the `halvings` that they are resized from: the photo, half of it, a quarter and so on."""

    widths = 0.0, math.inf  #: the narrowest and the widest box that is wanted

    def __init__(self, grey: Array, threads: int | None = 1) -> None:
        super().__init__()
        self.halvings = [grey]
        if min(grey.shape) >= 4:  # The first is three quarters of the work.
            self.halvings += _halvings(halved(grey, threads))


def pyramid(
    grey: Array,
    window: Size,
    scales: list[float],
    stride: int = 2,
    overhang: float = OVERHANG,
    threads: int | None = 1,
) -> Pyramid:
    """A level for each of the rising `scales`. Windows may hang over the edges by a share of their size.

    Each is resized from the nearest larger halving of the photo, so that fine detail averages out.
    """
    height, width = grey.shape
    left, top = (round(overhang * side) for side in window)
    levels = Pyramid(grey, threads)
    for scale in scales:
        source = levels.halvings[min(max(0, math.floor(math.log2(scale))), len(levels.halvings) - 1)]
        size = max(1, round(width / scale)), max(1, round(height / scale))
        columns, rows = (
            (size[0] + 2 * left - window[0]) // stride + 1,
            (size[1] + 2 * top - window[1]) // stride + 1,
        )
        if columns > 0 and rows > 0:
            levels.append(Level(source, size, stride, columns, rows, -left, -top))
    return levels


@inlined
def _source_of(target: int, targets: int, sources: int) -> Any:
    """The source pixel at or before a target pixel, and the next one's weight out of 256."""
    place = 1 / (targets / sources) * (min(max(target, 0), targets - 1) + 0.5) - 0.5
    before = int(np.floor(place))
    if before < 0 or before >= sources - 1:
        return max(0, min(before, sources - 1)), 0
    return before, int(np.rint(256 * (place - before)))


@kernel
def resample(source: Array, width: int, height: int, left: int, top: int, tile: Array) -> None:
    """Fill `tile` from (left, top) of `source` resized to width × height, by bilinear weights in integers.

    The arithmetic is that of OpenCV's INTER_LINEAR_EXACT, so it is the same on every processor.
    """
    rows, columns = tile.shape
    first = _source_of(left, width, source.shape[1])[0]
    span = min(_source_of(left + columns - 1, width, source.shape[1])[0] + 2, source.shape[1]) - first
    before, weights = np.empty(columns, np.uint32), np.empty(columns, np.int32)
    for x in range(columns):
        place, weights[x] = _source_of(left + x, width, source.shape[1])
        before[x] = place - first
    blended, picked = np.zeros(span + 1, np.uint16), np.empty(columns, np.uint32)
    # Each value with its right neighbour as 32 bits, so that the loop which cannot vectorise reads once.
    pairs = np.lib.stride_tricks.as_strided(blended[:2].view(np.uint32), (span,), (2,))
    for y in range(rows):
        above, share = _source_of(top + y, height, source.shape[0])
        upper, lower, row = source[above, first:], source[min(above + 1, len(source) - 1), first:], tile[y]
        for x in range(span):
            blended[x] = upper[x] * np.uint16(256 - share) + lower[x] * np.uint16(share)
        for x in range(columns):
            picked[x] = pairs[before[x]]
        for x in range(columns):
            a, b = np.int32(picked[x] & 0xFFFF), np.int32(picked[x] >> 16)
            row[x] = np.int32(a * 256 + np.int32(b - a) * weights[x] + 32768) >> 16


def halved(grey: Array, threads: int | None = 1) -> Array:
    half = np.empty((grey.shape[0] // 2, grey.shape[1] // 2), np.uint8)
    in_bands(
        lambda rows: resample(grey, half.shape[1], len(half), 0, rows.start, half[rows]), half.shape, threads
    )
    return half


@kernel
def _halvings(half: Array) -> list[Array]:
    """`half` and its own halvings. These are small, so one call makes them all."""
    halves = [half]
    while min(half.shape) >= 4:
        half = np.empty((half.shape[0] // 2, half.shape[1] // 2), np.uint8)
        resample(halves[-1], half.shape[1], len(half), 0, 0, half)
        halves.append(half)
    return halves


@kernel
def _resample_each(source: Array, width: int, height: int, lefts: Array, tops: Array, tiles: Array) -> None:
    for k in range(len(tiles)):
        resample(source, width, height, lefts[k], tops[k], tiles[k])
