"""Gradient channels: grey, edge strength and eight edge directions in 2×2 cells, over the local contrast.

Each channel is kept as bytes at three sizes: single cells, and means of 2×2 and 4×4 cells.
A feature is one such value, or half the difference of two.
"""

from typing import Any, NamedTuple

import numpy as np

from facelib.compiled import inlined, kernel, kernel_using
from facelib.features.blocks import convert
from facelib.features.planes import (
    Array,
    Reader,
    Recipe,
    Size,
    index,
    node_dtype,
    plane_shape,
    split_phases,
    work_for,
)

NAMES = ("grey", "edge strength", "→", "←", "↓", "↑", "↘", "↖", "↗", "↙")  # arrows point from dark to light
SPANS = (1, 2, 4)  # plane p holds channel p % 10, as means of SPANS[p // 10] cells each way
CELL = 2
CHANNELS = len(NAMES)

# Two taps of (plane, row, column), in cells. Equal taps stand for the value itself.
FEATURE = np.dtype([("taps", np.int16, (2, 3))])
THRESHOLD = np.dtype(np.uint8)
PLANE = VALUE = np.uint8
NODE = node_dtype(2, ("invert", "u1"), ("threshold", "u1"))
STRIDES = (CELL,)
MARGIN = 4 * CELL  # one cell for the gradient, and three for the 7×7 cells that give the local contrast

NOISE = 6  # added to the local contrast, so that a flat region is not blown up into texture
i16, u16, u32 = np.int16, np.uint16, np.uint32


def channel_images(pixels: Array) -> Array:
    """All thirty planes of a grey photo as (plane, row, column), with its edges continued outwards."""
    padded = np.pad(pixels, (MARGIN, MARGIN + (SPANS[-1] - 1) * CELL), mode="edge")
    rows, pitch = plane_shape(padded.shape, CELL)
    planes = np.zeros((CHANNELS * len(SPANS), rows * pitch), np.uint8)
    make_planes(padded, Recipe((0, 0), CELL), work_for(planes), planes)
    inner = planes.reshape(-1, rows, pitch)[:, MARGIN // CELL :, MARGIN // CELL :]
    return inner[:, : pixels.shape[0] // CELL, : pixels.shape[1] // CELL]


def reader(pixels: Array, recipe: Recipe) -> Reader:
    """The plain definition of a feature's value in one window, given with its margin."""
    planes = channel_images(pixels)[:, MARGIN // CELL :, MARGIN // CELL :]

    def value(feature: Any) -> float:
        first, second = map(tuple, feature["taps"])
        a, b = int(planes[first]), int(planes[second])
        return a if first == second else (a - b + 256) // 2

    return value


def goes_right(value: float, threshold: Any) -> bool:
    return bool(value >= threshold)


def fits(features: Array, window: Size) -> Array:
    """Whether each feature reads only inside the window."""
    plane, row, column = np.moveaxis(features["taps"].astype(int), -1, 0)
    span = np.take(SPANS, plane // CHANNELS, mode="clip")
    inside = (
        (plane < CHANNELS * len(SPANS))
        & (row + span <= window[1] // CELL)
        & (column + span <= window[0] // CELL)
    )
    return inside.all(axis=1) & (features["taps"] >= 0).all(axis=(1, 2))


def random_features(rng: np.random.Generator, window: Size, count: int) -> Array:
    """A mix of single values, one plane at two places, and two channels at one place."""
    size, channel = rng.integers(len(SPANS), size=count), rng.integers(CHANNELS, size=(2, count))
    channel[0, rng.random(count) < 0.1] = 0
    room = np.array(window[::-1]) // CELL - np.take(SPANS, size)[:, None] + 1
    place = rng.integers(room, size=(2, count, 2))
    near = rng.random(count) < 0.5
    place[1, near] = np.clip(place[0] + rng.integers(-3, 4, size=(count, 2)), 0, room - 1)[near]
    kind = rng.choice(3, size=count, p=[0.2, 0.55, 0.25])
    channel[1, kind != 2] = channel[0, kind != 2]
    place[1, kind != 1] = place[0, kind != 1]
    features = np.empty(count, FEATURE)
    features["taps"] = np.dstack([size * CHANNELS + channel, place]).swapaxes(0, 1)
    return features


def mirrored(features: Array, window: Size) -> Array:
    """The features that read in a window what these read in its mirror image."""
    result = features.copy()
    plane, _, column = np.moveaxis(result["taps"], -1, 0)
    size, channel = np.divmod(plane, CHANNELS)
    column[...] = window[0] // CELL - np.take(SPANS, size) - column
    plane[...] = size * CHANNELS + np.take([0, 1, 3, 2, 4, 5, 9, 8, 7, 6], channel)
    return result


def plane_count(recipe: Recipe) -> int:
    return CHANNELS * len(SPANS)


@kernel_using("features/planes.py")
def make_planes(pixels: Array, recipe: Recipe, work: Array, planes: Array) -> None:
    rows, pitch = plane_shape(pixels.shape, CELL)
    size, sums = rows * pitch, work.view(np.uint16)
    phases = planes[-4:]  # free until the pooling
    split_phases(pixels, CELL, pitch, phases)
    grey, strength, mean_grey, contrast, spare = sums[0], sums[1], sums[2], sums[3], sums[4]
    _cell_sums(phases, pitch, pitch + 1, size - pitch - 1, grey, strength)
    _local_mean(grey, pitch, size, spare, mean_grey)
    _local_mean(strength, pitch, size, spare, contrast)
    first, last = 4 * pitch + 4, size - 4 * pitch - 4
    _scale_grey(
        grey[first:last],
        strength[first:],
        mean_grey[first:],
        contrast[first:],
        planes[0, first:],
        planes[1, first:],
    )
    _directions(phases, pitch, first, last, contrast, planes)
    for plane in range(2 * CHANNELS):
        step = SPANS[plane // CHANNELS]
        _pool(planes[plane, first:last], step, step * pitch, planes[plane + CHANNELS, first:])


@inlined
def _neighbours(phases: Array, pitch: int, first: int) -> Any:
    """A cell's four pixels, then the two to its left, to its right, above it and below it."""
    a, b, c, d = phases[0], phases[1], phases[2], phases[3]
    own = a[first:], b[first:], c[first:], d[first:]
    beside = b[first - 1 :], d[first - 1 :], a[first + 1 :], c[first + 1 :]
    return own + beside + (c[first - pitch :], d[first - pitch :], a[first + pitch :], b[first + pitch :])


@inlined
def _gradients(near: Any, i: int) -> Any:
    """The (x, y) gradient at each of a cell's four pixels."""
    a, b, c, d = i16(near[0][i]), i16(near[1][i]), i16(near[2][i]), i16(near[3][i])
    return (
        (i16(b - near[4][i]), i16(c - near[8][i])),
        (i16(near[6][i] - a), i16(d - near[9][i])),
        (i16(d - near[5][i]), i16(near[10][i] - a)),
        (i16(near[7][i] - c), i16(near[11][i] - b)),
    )


@inlined
def _length(gradient: Any) -> Any:
    """A gradient's length, to within 12%, with no square root."""
    x, y = i16(abs(gradient[0])), i16(abs(gradient[1]))
    return i16(max(x, y) + (min(x, y) >> 1))


@inlined
def _parts(gradient: Any) -> Any:
    """A gradient as a sum of the two nearest of eight directions: one along an axis, and one diagonal."""
    x, y = gradient
    left, up, zero = i16(-x), i16(-y), i16(0)
    across, down = max(x, left), max(y, up)
    axes = (
        max(i16(x - down), zero),
        max(i16(left - down), zero),
        max(i16(y - across), zero),
        max(i16(up - across), zero),
    )
    return axes + (  # noqa: RUF005
        max(min(x, y), zero),
        max(min(left, up), zero),
        max(min(x, up), zero),
        max(min(left, y), zero),
    )


@kernel
def _cell_sums(phases: Array, pitch: int, first: int, last: int, grey: Array, strength: Array) -> None:
    near, grey, strength = _neighbours(phases, pitch, first), grey[first:], strength[first:]
    for i in range(last - first):
        a, b, c, d = _gradients(near, i)
        total = near[0][i] + near[1][i] + near[2][i] + near[3][i]
        grey[i], strength[i] = total, _length(a) + _length(b) + _length(c) + _length(d)


@inlined
def _sum_of_seven(values: Array, i: int, step: int) -> Any:
    total = u16(0)
    for k in range(7):
        total = u16(total + values[index(i + k * step)])
    return total


@kernel
def _local_mean(values: Array, pitch: int, size: int, spare: Array, means: Array) -> None:
    for i in range(size - 6):
        spare[i] = _sum_of_seven(values, i, 1) >> 1  # halved, to keep the next sum within 16 bits
    means = means[3 * pitch + 3 :]
    for i in range(size - 6 * pitch - 6):
        means[i] = u32(_sum_of_seven(spare, i, pitch)) * u32(2 * 65536 // 49 + 1) >> 16


@inlined
def _scaled(amount: Any, gain: Any) -> Any:
    """amount × gain / 65536, as a byte."""
    return min(u16(u32(u32(u16(amount)) * u32(gain)) >> 16), u16(255))


@kernel
def _scale_grey(
    grey: Array, strength: Array, mean: Array, contrast: Array, greys: Array, strengths: Array
) -> None:
    """Fill the first two channels, and turn `contrast` into the gain 2¹⁸ / (contrast + NOISE)."""
    for i in range(len(grey)):
        contrast[i] = np.int32(np.float32(1 << 18) / np.float32(np.int32(contrast[i] + NOISE)))
    for i in range(len(grey)):
        above = i16(i16(grey[i]) - i16(mean[i]))
        amount = i16(min(_scaled(abs(above) * 8, contrast[i]), u16(127)))
        greys[i] = 128 + (amount if above > 0 else -amount)
        strengths[i] = _scaled(strength[i] * 16, contrast[i])


@kernel
def _directions(phases: Array, pitch: int, first: int, last: int, gain: Array, planes: Array) -> None:
    # Filled in runs through a small block of fixed shape, whose rows the compiler can see do not overlap.
    run = 2048
    block = np.empty(8 * run, np.uint8)
    for start in range(first, last, run):
        near, gains, count = _neighbours(phases, pitch, start), gain[start:], min(run, last - start)
        for i in range(count):
            gradients, factor = _gradients(near, i), gains[i]
            a, b, c, d = (
                _parts(gradients[0]),
                _parts(gradients[1]),
                _parts(gradients[2]),
                _parts(gradients[3]),
            )
            for k in range(8):
                block[index(k * run + i)] = _scaled(
                    (a[k] + b[k] + c[k] + d[k]) * (32 if k < 4 else 48), factor
                )
        for k in range(8):
            source, target = block[k * run :], planes[2 + k, start:]
            for i in range(count):
                target[i] = source[i]


@inlined
def _mean(a: Any, b: Any) -> Any:
    return convert((convert(a, u16) + convert(b, u16) + 1) >> 1, np.uint8)


@kernel
def _pool(values: Array, right: int, down: int, pooled: Array) -> None:
    b, c, d = values[right:], values[down:], values[down + right :]
    for i in range(len(d)):
        pooled[i] = _mean(_mean(values[i], b[i]), _mean(c[i], d[i]))


def taps(features: Array, stride: int) -> Array:
    return features["taps"].astype(np.int32)


def fill_nodes(nodes: Array, features: Array) -> None:
    # The mean of a and 255 − b is half their difference, plus 128: one instruction, and still a byte.
    nodes["invert"] = 255 * (features["taps"][:, 0] != features["taps"][:, 1]).any(axis=1)


class Test(NamedTuple):
    """A node with its taps worked out, held in registers while it runs over many windows."""

    first: Any
    second: Any
    invert: Any
    threshold: Any


@inlined
def _paired(halves: Array) -> Any:
    return index(halves[0]) | index(halves[1]) << index(32)


@inlined
def locate(node: Any, pitch: int) -> Test:
    # Both offsets in one 64-bit sum, since the walk through deep trees spends most of its time here.
    both = _paired(node.base) + _paired(node.row) * index(pitch)
    return Test(both & index(0xFFFF_FFFF), both >> index(32), node.invert, node.threshold)


@inlined
def value(test: Test, planes: Array, at: Any) -> Any:
    return _mean(planes[at + test.first], convert(planes[at + test.second] ^ test.invert, np.uint8))


@inlined
def passes(test: Test, planes: Array, at: Any) -> Any:
    return value(test, planes, at) >= test.threshold


@inlined
def usable(test: Test, planes: Array, at: Any) -> Any:
    return True
