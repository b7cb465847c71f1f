"""Integral images as planes, for the families that read sums of rectangles."""

from typing import Any

from facelib.compiled import inlined
from facelib.features.planes import Array, offset, split_phases


@inlined
def table_for(pixels: Array, stride: int, work: Array, planes: Array) -> Array:
    """Room for a table of the pixels: the first plane itself at a stride of 1, and otherwise in `work`."""
    rows, columns = pixels.shape[0] + 1, pixels.shape[1] + 1
    return (planes[0] if stride == 1 else work[:4].ravel())[: rows * columns].reshape(rows, columns)


@inlined
def to_phases(table: Array, stride: int, planes: Array) -> None:
    """Make a filled `table_for` the first stride² planes."""
    if stride > 1:
        split_phases(table, stride, (table.shape[1] - 1) // stride + 1, planes)


@inlined
def four_offsets(node: Any, first: int, pitch: int) -> Any:
    return (
        offset(node, first, pitch),
        offset(node, first + 1, pitch),
        offset(node, first + 2, pitch),
        offset(node, first + 3, pitch),
    )
