"""The tuned form of the second look: draw each box's views, set it straight, and judge it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facelib.compiled import kernel_using, thread_map
from facelib.features import channels
from facelib.features.channels import CELL, CHANNELS, MARGIN, SPANS
from facelib.features.planes import Array, Recipe, index
from facelib.second_look import CLOSE, CLOSE_VALUES, LARGEST_MOVE, POOL, VALUES, WIDE, SecondLook, View

BATCH = 64  # boxes in one thread's job
_PLANE = ((CLOSE.pixels + 2 * MARGIN) // CELL + 1) ** 2
_PIXELS = (CLOSE.pixels + 2 * MARGIN) ** 2

_kernel = kernel_using("features/*.py", "second_look.py")


class Looks(NamedTuple):
    """What the second look made of some boxes."""

    poses: Array  #: rows of centre x, centre y, width, roll in radians, and −1 if it is seen mirrored or 1
    values: Array  #: of the close view and then the wide one, as bytes, before the square root
    verdicts: Array


def poses_of(boxes: Array) -> Array:
    """Rows of (x, y, width, height) as upright poses."""
    poses = np.zeros((len(boxes), 5))
    poses[:, :2], poses[:, 2], poses[:, 4] = boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2], 1
    return poses


def boxes_of(poses: Array) -> Array:
    """The upright square about each pose."""
    return np.concatenate([poses[:, :2] - poses[:, 2:3] / 2, poses[:, [2, 2]]], axis=1)


def look_again(
    look: SecondLook, halvings: Sequence[Array], poses: Array, threads: int | None = None
) -> Looks:
    """Move each pose by the look's steps, and judge it there. `halvings` starts with the photo itself."""
    found = Looks(poses.copy(), np.empty((len(poses), VALUES), np.uint8), np.empty(len(poses)))
    octaves, weights = _octaves(halvings, poses[:, 2]), (look.steps, look.typical, look.templates, look.votes)

    def look_at(rows: Array) -> None:
        _look(*_sources(halvings, octaves[rows[0]]), halvings[0].shape, *weights, rows, *found)

    alike = [np.flatnonzero(octaves == octave) for octave in set(octaves.tolist())]
    jobs = [rows[start : start + BATCH] for rows in alike for start in range(0, len(rows), BATCH)]
    thread_map(look_at, jobs, threads if len(poses) > BATCH // 2 else 1)
    return found


def view_patches(halvings: Sequence[Array], pose: Array, first_width: float) -> list[Array]:
    """The close and the wide view of a pose, with their margins. The scan's box was `first_width` wide."""
    sources, patches = _sources(halvings, int(_octaves(halvings, np.array(first_width)))), []
    for source, view in zip(sources, (CLOSE, WIDE), strict=True):
        patches.append(np.empty((view.pixels + 2 * MARGIN,) * 2, np.uint8))
        _draw(source, halvings[0].shape, pose, view, np.empty((5, _PIXELS), np.int32), patches[-1])
    return patches


def _octaves(halvings: Sequence[Array], widths: Array) -> Array:
    """The smallest halving in which each box is still as wide as the close view."""
    return np.minimum(np.log2(np.maximum(widths / CLOSE.pixels, 1)).astype(int), len(halvings) - 1)


def _sources(halvings: Sequence[Array], octave: int) -> tuple[Array, Array]:
    return halvings[octave], halvings[min(octave + 1, len(halvings) - 1)]


@_kernel
def _draw(source: Array, shape: tuple[int, int], pose: Array, view: View, work: Array, patch: Array) -> None:
    """Fill `patch` by bilinear weights, from a halving of a photo of this `shape`. Edge pixels repeat."""
    (height, width), side = source.shape, len(patch)
    centre_x, centre_y, size, roll, facing = pose
    cos, sin = np.cos(roll) * size * view.span / view.pixels, np.sin(roll) * size * view.span / view.pixels
    across, down, middle = 256 * width / shape[1], 256 * height / shape[0], (side - 1) / 2
    step_x, step_y = np.float32(facing * cos * across), np.float32(facing * sin * down)
    xs, ys, places, uppers, lowers = work[0], work[1], work[2], work[3], work[4]
    for row in range(side):  # in 256ths of a pixel
        x = np.float32((centre_x - middle * facing * cos - (row - middle) * sin) * across - 128)
        y = np.float32((centre_y - middle * facing * sin + (row - middle) * cos) * down - 128)
        row_xs, row_ys = xs[row * side :], ys[row * side :]
        for i in range(side):
            row_xs[i] = np.int32(x + np.float32(np.int32(i)) * step_x)
            row_ys[i] = np.int32(y + np.float32(np.int32(i)) * step_y)
    right, bottom, zero = np.int32(256 * width - 257), np.int32(256 * height - 257), np.int32(0)
    for i in range(side * side):
        xs[i], ys[i] = min(max(xs[i], zero), right), min(max(ys[i], zero), bottom)
        places[i] = (ys[i] >> 8) * width + (xs[i] >> 8)
    # Each pixel with its right neighbour as 16 bits, so that the loop which cannot vectorise reads twice.
    pairs = np.lib.stride_tricks.as_strided(source[0, :2].view(np.uint16), (source.size - 1,), (1,))
    for i in range(side * side):
        place = index(np.uint32(places[i]))
        uppers[i], lowers[i] = pairs[place], pairs[place + index(width)]
    pixels = patch.ravel()
    for i in range(side * side):
        dx, dy = xs[i] & 255, ys[i] & 255
        upper = np.int32((uppers[i] & 255) * (256 - dx) + (uppers[i] >> 8) * dx)
        lower = np.int32((lowers[i] & 255) * (256 - dx) + (lowers[i] >> 8) * dx)
        pixels[i] = np.int32(upper * (256 - dy) + lower * dy + 32768) >> 16


@_kernel
def _read(patch: Array, work: Array, planes: Array, values: Array) -> None:
    pitch, edge, count = len(patch) // CELL + 1, MARGIN // CELL, 0
    channels.make_planes(patch, Recipe(patch.shape, CELL, 0.0, False), work, planes)
    for plane in range(CHANNELS, 2 * CHANNELS):
        for row in range(edge, pitch - 1 - edge, POOL):
            for column in range(edge, pitch - 1 - edge, POOL):
                values[index(count)] = planes[plane, index(row * pitch + column)]
                count += 1


@kernel_using("second_look.py", fastmath=True)
def _affine(weights: Array, values: Array) -> float:
    total = weights[-1]
    for i in range(len(weights) - 1):
        total += weights[i] * values[i]
    return total


@_kernel
def _move(pose: Array, step: Array, values: Array) -> None:
    moves = np.empty(len(step))
    for k in range(len(step)):
        moves[k] = min(max(_affine(step[k], values), -LARGEST_MOVE), LARGEST_MOVE)
    right, down, growth, roll, side = moves
    shift = complex(right * pose[4], down) * np.exp(1j * pose[3]) * pose[2]
    pose[0] += shift.real
    pose[1] += shift.imag
    pose[2] *= np.exp(growth)
    pose[3] += roll * pose[4]
    pose[4] *= -1 if side < 0 else 1


@_kernel
def _look(
    fine: Array,
    coarse: Array,
    shape: tuple[int, int],
    steps: Array,
    typical: Array,
    templates: Array,
    votes: Array,
    rows: Array,
    poses: Array,
    values: Array,
    verdicts: Array,
) -> None:
    close = np.empty((CLOSE.pixels + 2 * MARGIN, CLOSE.pixels + 2 * MARGIN), np.uint8)
    wide = np.empty((WIDE.pixels + 2 * MARGIN, WIDE.pixels + 2 * MARGIN), np.uint8)
    places, sums = np.empty((5, _PIXELS), np.int32), np.zeros((5, _PLANE), np.uint32)
    planes = np.zeros((CHANNELS * len(SPANS), _PLANE), np.uint8)
    roots, matches = np.empty(VALUES, np.float32), np.empty(len(templates), np.float32)
    for row in rows:
        pose, own = poses[row], values[row]
        for number in range(len(steps) + 1):
            _draw(fine, shape, pose, CLOSE, places, close)
            _read(close, sums, planes, own)
            if number < len(steps):
                for i in range(CLOSE_VALUES):
                    roots[i] = np.sqrt(np.float32(own[i]))
                _move(pose, steps[number], roots)
        _draw(coarse, shape, pose, WIDE, places, wide)
        _read(wide, sums, planes, own[CLOSE_VALUES:])
        for i in range(VALUES):
            roots[i] = np.sqrt(np.float32(own[i])) - typical[i]
        for k in range(len(templates)):
            matches[k] = max(0, _affine(templates[k], roots))
        verdicts[row] = _affine(votes, matches)
