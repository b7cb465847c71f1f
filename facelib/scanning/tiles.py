"""How a scan's windows are shared out: into tiles that fit the cache, stacks of tiles, and jobs."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from facelib.features.blocks import BLOCK_BYTES
from facelib.features.planes import Array, Size, plane_shape, plane_size

TILE_COLUMNS = 320
TILE_WINDOWS = 56_000
STACK_PIXELS = 30_000  # below this, making planes costs more in calls than in sums
JOB_TILES = 16


class Tile(NamedTuple):
    """A grid of windows on one level, and the rows of its stack that hold its pixels."""

    level: int
    x: int
    y: int
    columns: int
    rows: int
    top: int = 0
    bottom: int = 0


class Stack(NamedTuple):
    """Tiles of one stride, laid one above another so that their planes are made together."""

    stride: int
    width: int
    tiles: list[Tile]


class Job(NamedTuple):
    """Stacks that one call of the kernel scans."""

    stride: int
    plane_size: int
    windows: int
    tiles: Array  #: a row for each `Tile`
    stacks: Array  #: rows of first tile, last tile + 1, and width


@lru_cache(maxsize=16)  # Frames of one size share a layout.
def jobs_for(grids: tuple[tuple[int, ...], ...], reach: Size, whole_rows: bool, windows: int) -> list[Job]:
    """Jobs of about this many windows at most. A window with its margin covers `reach`."""
    groups: list[list[Stack]] = []
    for stack in _stacks(grids, reach, whole_rows):
        tiles = [tile for each in [*groups[-1], stack] for tile in each.tiles] if groups else []
        alike = groups and _kind(groups[-1][0]) == _kind(stack)
        if not alike or len(tiles) > JOB_TILES or _windows(tiles) > windows:
            groups.append([])
        groups[-1].append(stack)
    return list(map(_job, groups))


def _windows(tiles: list[Tile]) -> int:
    return sum(tile.columns * tile.rows for tile in tiles)


def _kind(stack: Stack) -> tuple[int, int]:
    """The stride, and the room for each plane. The last block reads a little past the last window."""
    rows, pitch = plane_shape((stack.tiles[-1].bottom, stack.width), stack.stride)
    return stack.stride, plane_size(rows * pitch + BLOCK_BYTES)


def _job(stacks: list[Stack]) -> Job:
    tiles: list[Tile] = []
    spans = []
    for stack in stacks:
        spans.append((len(tiles), len(tiles) + len(stack.tiles), stack.width))
        tiles += stack.tiles
    return Job(*_kind(stacks[0]), _windows(tiles), np.array(tiles, np.int64), np.array(spans, np.int64))


def _stacks(grids: tuple[tuple[int, ...], ...], reach: Size, whole_rows: bool) -> list[Stack]:
    stacks, last, top = [], Stack(0, 0, []), 0
    for level, grid in enumerate(grids):
        stride = grid[0]
        for tile in _tiles(level, grid, whole_rows):
            width, height = (tile.columns - 1) * stride + reach[0], (tile.rows - 1) * stride + reach[1]
            height += height % stride  # so that the next tile starts in phase
            fits = width <= last.width and (top + height) * last.width <= STACK_PIXELS
            if stride != last.stride or not fits or len(last.tiles) == JOB_TILES:
                last, top = Stack(stride, width, []), 0
                stacks.append(last)
            last.tiles.append(Tile(*tile[:5], top, top := top + height))
    return stacks


def _tiles(level: int, grid: tuple[int, ...], whole_rows: bool) -> Iterator[Tile]:
    stride, columns, rows, left, top = grid
    if columns < 1 or rows < 1:
        return
    across = columns if whole_rows else _piece(columns, TILE_COLUMNS)
    down = _piece(rows, max(32, TILE_WINDOWS // (across + 24)))
    for column, row in product(range(0, columns, across), range(0, rows, down)):
        size = min(across, columns - column), min(down, rows - row)
        yield Tile(level, left + column * stride, top + row * stride, *size)


def _piece(length: int, most: int) -> int:
    """The length of the fewest near-equal pieces of at most `most`."""
    return -(-length // -(-length // most))
