"""Local binary patterns: which of the eight cells around a centre cell are at least as bright as it.

A feature is the top left cell (x, y, w, h) of a 3×3 grid. Its value is a code from 0 to 255, and a node's
threshold is a set of codes, as 256 bits in eight words. The codes in the set go left.
"""

from typing import Any, NamedTuple

import numpy as np

from facelib import integral
from facelib.compiled import inlined, kernel_using
from facelib.features.blocks import convert, where
from facelib.features.planes import Array, Reader, Recipe, Size, node_dtype, phase_taps
from facelib.features.tables import four_offsets, table_for, to_phases

FEATURE = np.dtype([("cell", np.int16, (4,))])
THRESHOLD = np.dtype((np.int32, (8,)))
PLANE = np.uint32
VALUE = np.uint8
NODE = node_dtype(16, ("threshold", "u4", (8,)))
STRIDES = (1, 2)
MARGIN = 0

BITS = np.array([[128, 64, 32], [1, 0, 16], [2, 4, 8]])  # clockwise from the top left


def reader(pixels: Array, recipe: Recipe) -> Reader:
    """The plain definition of a feature's code in one window."""

    def value(feature: Any) -> float:
        x, y, w, h = feature["cell"].tolist()
        cells = pixels[y : y + 3 * h, x : x + 3 * w].reshape(3, h, 3, w).sum(axis=(1, 3))
        return int(BITS[cells >= cells[1, 1]].sum())

    return value


def goes_right(value: float, threshold: Any) -> bool:
    word, bit = divmod(int(value), 32)
    return not int(threshold[word]) >> bit & 1


def fits(features: Array, window: Size) -> Array:
    """Whether each feature's whole grid lies inside the window."""
    corner, size = np.hsplit(features["cell"].astype(np.int32), 2)
    return np.asarray(((corner >= 0) & (size >= 0) & (corner + 3 * size <= window)).all(axis=1))


def random_features(rng: np.random.Generator, window: Size, count: int) -> Array:
    size = rng.integers(1, np.array(window) // 3 + 1, size=(count, 2))
    features = np.empty(count, FEATURE)
    features["cell"] = np.hstack([rng.integers(window - 3 * size + 1), size])
    return features


def plane_count(recipe: Recipe) -> int:
    """The phases of the integral image."""
    return recipe.stride**2


@kernel_using("lanes.py", "integral.py", "features/*.py")
def make_planes(pixels: Array, recipe: Recipe, work: Array, planes: Array) -> None:
    table = table_for(pixels, recipe.stride, work, planes)
    integral.fill_sums(pixels, table)
    to_phases(table, recipe.stride, planes)


def taps(features: Array, stride: int) -> Array:
    """The sixteen corners of the grid, row by row."""
    x, y, w, h = features["cell"].astype(np.int32).T[..., None]
    row, column = np.divmod(np.arange(16), 4)
    return phase_taps(x + column * w, y + row * h, stride)


def fill_nodes(nodes: Array, features: Array) -> None:
    """The taps say all there is to say about a feature."""


class Test(NamedTuple):
    """A node with its taps worked out, held in registers while it runs over many windows."""

    lines: Any
    words: Any


@inlined
def locate(node: Any, pitch: int) -> Test:
    upper = four_offsets(node, 0, pitch), four_offsets(node, 4, pitch)
    lower, w = (four_offsets(node, 8, pitch), four_offsets(node, 12, pitch)), node.threshold
    return Test(upper + lower, (w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]))


@inlined
def _strips(line: Any, planes: Array, at: Any) -> Any:
    a, b, c, d = planes[at + line[0]], planes[at + line[1]], planes[at + line[2]], planes[at + line[3]]
    return b - a, c - b, d - c


@inlined
def _cells(above: Any, below: Any) -> Any:
    a, b, c = below[0] - above[0], below[1] - above[1], below[2] - above[2]
    return convert(a, np.int32), convert(b, np.int32), convert(c, np.int32)


@inlined
def _bit(cell: Any, centre: Any, worth: int) -> Any:
    return where(cell >= centre, np.uint32(worth), 0)


@inlined
def value(test: Test, planes: Array, at: Any) -> Any:
    p, q = _strips(test.lines[0], planes, at), _strips(test.lines[1], planes, at)
    r, s = _strips(test.lines[2], planes, at), _strips(test.lines[3], planes, at)
    (a, b, c), (h, centre, d), (g, f, e) = _cells(p, q), _cells(q, r), _cells(r, s)
    high = _bit(a, centre, 128) + _bit(b, centre, 64) + _bit(c, centre, 32) + _bit(d, centre, 16)
    return high + _bit(e, centre, 8) + _bit(f, centre, 4) + _bit(g, centre, 2) + _bit(h, centre, 1)


@inlined
def passes(test: Test, planes: Array, at: Any) -> Any:
    code, w = value(test, planes, at), test.words
    odd, upper = code & 32 != 0, code & 64 != 0  # Choosing among eight words beats looking them up.
    low = where(upper, where(odd, w[3], w[2]), where(odd, w[1], w[0]))
    high = where(upper, where(odd, w[7], w[6]), where(odd, w[5], w[4]))
    return where(code & 128 != 0, high, low) >> (code & 31) & 1 == 0


@inlined
def usable(test: Test, planes: Array, at: Any) -> Any:
    return True
