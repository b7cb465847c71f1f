"""The one scanner: a cascade over the windows of some pyramid levels, tile by tile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from facelib.cascade import Cascade
from facelib.compiled import kernel_using, thread_count, thread_map
from facelib.errors import DataError
from facelib.features.blocks import BLOCK_BYTES
from facelib.features.planes import Array, Size, plane_shape, plane_size, scratch
from facelib.features.values import strip_planes, strips
from facelib.scanning.kernels import plan_for, scan_listed, scan_planes
from facelib.scanning.pyramid import Level, resample

TILE_COLUMNS = 320
TILE_WINDOWS = 56_000
STACK_PIXELS = 30_000  # below this, making planes costs more in calls than in sums
FEW_WINDOWS = 20_000  # are scanned sooner than they could be shared among threads


class Windows(NamedTuple):
    """Accepted windows: the number of each one's level, its top left corner on that level, and its score."""

    level: Array
    x: Array
    y: Array
    score: Array


class Tile(NamedTuple):
    number: int  # of its level
    x: int
    y: int
    columns: int
    rows: int


@dataclass
class Stack:
    """Tiles of one stride, laid one above another so that their planes are made together."""

    stride: int
    width: int
    tiles: list[Tile]
    tops: list[int]  # each tile's first row of pixels, then the height of all

    @cached_property
    def table(self) -> Array:
        """Each tile and its top, as a row."""
        return np.array([(*tile, top) for tile, top in zip(self.tiles, self.tops, strict=False)], np.int64)


def scan(
    cascade: Cascade, levels: Sequence[Level], threads: int | None = None, skipping: bool = False
) -> Windows:
    """Every window that the cascade accepts, in an order that does not depend on `threads`.

    A window that both sides of a two-sided cascade accept is listed twice.
    `skipping` is OpenCV's shortcut: a window rejected by the first stage takes the next of its row with it.
    Tiles then hold whole rows, and the order is by level, then y, then x.
    """
    reach = cascade.window[0] + 2 * cascade.kind.MARGIN, cascade.window[1] + 2 * cascade.kind.MARGIN
    stacks, windows = _layout(tuple(level[2:] for level in levels), reach, skipping)
    if thread_count(threads) > 1 and windows < FEW_WINDOWS:
        threads = 1
    parts = thread_map(lambda stack: _scan_stack(cascade, levels, stack, skipping), stacks, threads)
    if not parts:
        nowhere = np.empty(0, np.int64)
        return Windows(nowhere, nowhere, nowhere, np.empty(0, cascade.score_type))
    corners, scores = zip(*parts, strict=True)
    level, x, y = np.concatenate(corners, axis=1)
    return Windows(level, x, y, np.concatenate(scores))


def patch_scores(cascade: Cascade, patches: Array, threads: int | None = None) -> Array:
    """The score, or −∞, of each window in (windows, height, width), given with its family's margin."""
    margin, stride = cascade.kind.MARGIN, cascade.kind.STRIDES[-1]
    wanted = tuple(side + 2 * margin for side in cascade.window[::-1])
    if patches.shape[1:] != wanted or patches.dtype != np.uint8:
        raise DataError(f"patches must be uint8 of shape {wanted}, not {patches.dtype} {patches.shape[1:]}")
    result, recipe = np.full(len(patches), -np.inf, cascade.score_type), cascade.recipe(stride)

    def score(batch: slice) -> None:
        strip = strip_planes(cascade.kind, recipe, patches[batch])
        step, origin = strip.rows * strip.pitch, margin // stride * (strip.pitch + 1)
        for side in cascade.sides:
            plan = plan_for(side, stride, strip.planes.shape[1])
            places = np.arange(len(patches[batch]), dtype=np.uint32) * step + origin
            scores = np.zeros(len(places), cascade.score_type)
            count = scan_listed(*plan[:4], strip.planes.ravel(), strip.pitch, cascade.soft, places, scores)
            np.maximum.at(result[batch], places[:count] // step, scores[:count])

    thread_map(score, strips(patches), threads)
    return result


def _piece(length: int, most: int) -> int:
    """The length of the fewest near-equal pieces of at most `most`."""
    return -(-length // -(-length // most))


def _tiles(number: int, grid: tuple[int, ...], whole_rows: bool) -> Iterator[Tile]:
    stride, columns, rows, left, top = grid
    if columns < 1 or rows < 1:
        return
    across = columns if whole_rows else _piece(columns, TILE_COLUMNS)
    down = _piece(rows, max(32, TILE_WINDOWS // (across + 24)))
    for column, row in product(range(0, columns, across), range(0, rows, down)):
        size = min(across, columns - column), min(down, rows - row)
        yield Tile(number, left + column * stride, top + row * stride, *size)


@lru_cache(maxsize=16)  # Frames of one size share a layout.
def _layout(grids: tuple[tuple[int, ...], ...], reach: Size, whole_rows: bool) -> tuple[list[Stack], int]:
    """The levels' tiles in stacks, and the number of windows. A window with its margin covers `reach`."""
    stacks, last = [], Stack(0, 0, [], [0])
    for number, grid in enumerate(grids):
        stride = grid[0]
        for tile in _tiles(number, grid, whole_rows):
            width, height = (tile.columns - 1) * stride + reach[0], (tile.rows - 1) * stride + reach[1]
            height += height % stride  # so that the next tile starts in phase
            fits = width <= last.width and (last.tops[-1] + height) * last.width <= STACK_PIXELS
            if stride != last.stride or not fits:
                stacks.append(last := Stack(stride, width, [], [0]))
            last.tiles.append(tile)
            last.tops.append(last.tops[-1] + height)
    return stacks, sum(tile.columns * tile.rows for stack in stacks for tile in stack.tiles)


def _scan_stack(
    cascade: Cascade, levels: Sequence[Level], stack: Stack, skipping: bool
) -> tuple[Array, Array]:
    family, margin = cascade.kind, cascade.kind.MARGIN
    stride, width, tiles, tops = stack.stride, stack.width, stack.tiles, stack.tops
    pixels = scratch("tile", tops[-1] * width, np.uint8).reshape(-1, width)
    for tile, top, bottom in zip(tiles, tops, tops[1:], strict=False):
        level = levels[tile.number]
        resample(level.source, *level.size, tile.x - margin, tile.y - margin, pixels[top:bottom])

    lines, pitch = plane_shape(pixels.shape, stride)
    size = plane_size(lines * pitch + BLOCK_BYTES)  # The last block reads a little past the last window.
    plans = [plan_for(side, stride, size) for side in cascade.sides]
    planes = scratch("planes", family.plane_count(plans[0].recipe) * size, family.PLANE)
    family.make_planes(pixels, plans[0].recipe, planes.reshape(-1, size))

    room = len(plans) * size
    places, scores = scratch("places", room, np.uint32), scratch("scores", room, cascade.score_type)
    trees, grid = (plans[0].nodes, plans[-1].nodes, len(plans), *plans[0][1:4]), (stride, pitch, margin)
    return _scan_tiles(*trees, planes, stack.table, grid, cascade.soft, skipping, places, scores)


@kernel_using("features/*.py", "scanning/dense.py", "scanning/kernels.py")
def _scan_tiles(
    own_nodes: Array,
    mirrored_nodes: Array,
    sides: int,
    leaves: Array,
    starts: Array,
    stages: Array,
    planes: Array,
    table: Array,
    grid: tuple[int, int, int],
    soft: bool,
    skipping: bool,
    places: Array,
    scores: Array,
) -> tuple[Array, Array]:
    """The (level, x, y) and the score of each window accepted in a stack.

    One call does all, since threads queue for the interpreter's lock at each return.
    """
    (stride, pitch, margin), ends, end = grid, np.empty(len(table), np.int64), 0
    for k in range(len(table)):
        _, _, _, columns, rows, top = table[k]
        tile = (top + margin) // stride * pitch + margin // stride, pitch, rows, columns
        for side in range(sides):
            nodes = mirrored_nodes if side else own_nodes
            end += scan_planes(
                nodes, leaves, starts, stages, planes, tile, soft, skipping, places[end:], scores[end:]
            )
        ends[k] = end
    corners, kept, k = np.empty((3, end), np.int64), np.empty(end, scores.dtype), 0
    for i in range(end):
        while i >= ends[k]:
            k += 1
        row, column = divmod(np.int64(places[i]), pitch)
        corners[0, i], kept[i] = table[k, 0], scores[i]
        corners[1, i] = table[k, 1] + column * stride - margin
        corners[2, i] = table[k, 2] + row * stride - margin - table[k, 5]
    return corners, kept
