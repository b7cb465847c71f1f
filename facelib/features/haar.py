"""Haar features: weighted sums of rectangles, divided by the window's contrast."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from facelib import integral
from facelib.compiled import inlined, kernel, kernel_using
from facelib.features import masks
from facelib.features.blocks import convert, reinterpret
from facelib.features.planes import (
    Array,
    Reader,
    Recipe,
    Size,
    node_dtype,
    offset,
    phase_taps,
    plane_shape,
)
from facelib.features.tables import four_offsets, table_for, to_phases

FEATURE = masks.HAAR
THRESHOLD = np.dtype(np.float32)
PLANE = np.uint32
VALUE = np.float32
NODE = node_dtype(13, ("weights", "f4", (3,)), ("threshold", "f4"))
STRIDES = (1, 2)
MARGIN = 0


def reader(pixels: Array, recipe: Recipe) -> Reader | None:
    """The plain definition of a feature's value in one window, or None if the window is too flat."""
    inner = pixels[1:-1, 1:-1].astype(np.int64)
    spread = inner.size * np.sum(inner**2) - np.sum(inner) ** 2  # (area × standard deviation)²
    scale = contrast_scale(float(spread), inner.size, recipe.min_contrast)
    upright, tilted = integral.integral_image(pixels), integral.tilted_integral_image(pixels)

    def value(feature: Any) -> float:
        total, table = (
            (integral.tilted_sum, tilted) if feature["tilted"] else (integral.rectangle_sum, upright)
        )
        sums = np.array([total(table, *rect) for rect in feature["rects"].tolist()], np.float32)
        return float(sum(feature["weights"] * sums) * np.float32(scale))

    return value if scale > 0 else None


def goes_right(value: float, threshold: Any) -> bool:
    return bool(value >= threshold)


@inlined
def contrast_scale(spread: float, area: int, min_contrast: float) -> Any:
    """1 / (area × standard deviation), or 0 where the deviation is `min_contrast` or less."""
    scale = np.float32(1 / np.sqrt(spread))
    return (
        scale if (spread > 0) & (area * np.float64(scale) < np.float64(1) / min_contrast) else np.float32(0)
    )


def fits(features: Array, window: Size) -> Array:
    """Whether each feature is finite and reads only inside the window."""
    x, y = _corners(features)
    inside = (x >= 0) & (y >= 0) & (x <= window[0]) & (y <= window[1]) & (features["rects"] >= 0)
    return inside.all(axis=(1, 2)) & np.isfinite(features["weights"]).all(axis=1)


def random_features(rng: np.random.Generator, window: Size, count: int) -> Array:
    pool = _pool(window)
    return pool[rng.integers(len(pool), size=count)]


@lru_cache(maxsize=1)
def _pool(window: Size) -> Array:
    return masks.all_features(window, masks.CORE)


def plane_count(recipe: Recipe) -> int:
    """The contrast scale, then the phases of the integral image, then those of the tilted one."""
    return 1 + recipe.stride**2 * (1 + recipe.tilted)


@kernel_using("lanes.py", "integral.py", "features/*.py")
def make_planes(pixels: Array, recipe: Recipe, work: Array, planes: Array) -> None:
    stride, (width, height) = recipe.stride, recipe.window
    sums, squares, tilted = planes[1:], work[4:], planes[1 + stride * stride :]
    table = table_for(pixels, stride, work, sums)
    integral.fill_sums(pixels, table)
    to_phases(table, stride, sums)
    table = table_for(pixels, stride, work, squares)
    integral.fill_squares(pixels, table)
    to_phases(table, stride, squares)
    if recipe.tilted:
        table = table_for(pixels, stride, work, tilted)
        integral.fill_tilted(pixels, table)
        to_phases(table, stride, tilted)
    rows, pitch = plane_shape(pixels.shape, stride)
    last = (rows - (height - 1) // stride) * pitch - (width - 1) // stride
    _fill_scales(sums, squares, recipe, pitch, planes[0, :last])


@inlined
def _run_from(table: Array, x: int, y: int, stride: int, pitch: int) -> Array:
    return table[y % stride * stride + x % stride, y // stride * pitch + x // stride :]


@inlined
def _inner_corners(table: Array, recipe: Recipe, pitch: int) -> Any:
    right, bottom, stride = recipe.window[0] - 1, recipe.window[1] - 1, recipe.stride
    return (
        _run_from(table, 1, 1, stride, pitch),
        _run_from(table, right, 1, stride, pitch),
        _run_from(table, 1, bottom, stride, pitch),
        _run_from(table, right, bottom, stride, pitch),
    )


@kernel
def _fill_scales(sums: Array, squares: Array, recipe: Recipe, pitch: int, scales: Array) -> None:
    a, b, c, d = _inner_corners(sums, recipe, pitch)
    aa, bb, cc, dd = _inner_corners(squares, recipe, pitch)
    area, min_contrast = (recipe.window[0] - 2) * (recipe.window[1] - 2), recipe.min_contrast
    for i in range(len(scales)):
        total = np.float64(np.uint32(a[i] - b[i] - c[i] + d[i]))
        spread = area * np.float64(np.uint32(aa[i] - bb[i] - cc[i] + dd[i])) - total * total
        scales[i] = np.float32(contrast_scale(spread, area, min_contrast)).view(np.uint32)


def _corners(features: Array) -> tuple[Array, Array]:
    """The x and y of each rectangle's four reads, in the order + − − +."""
    x, y, w, h = np.moveaxis(features["rects"].astype(np.int32), -1, 0)
    tilted = features["tilted"][:, None, None]
    xs = np.where(tilted, np.stack([x, x - h, x + w, x + w - h], -1), np.stack([x, x + w, x, x + w], -1))
    ys = np.where(tilted, np.stack([y, y + h, y + w, y + w + h], -1), np.stack([y, y, y + h, y + h], -1))
    return xs, ys


def taps(features: Array, stride: int) -> Array:
    """Four taps for each of three rectangles, then one for the contrast scale."""
    corners = phase_taps(*_corners(features), stride).reshape(len(features), 12, 3)
    corners[..., 0] += 1 + stride**2 * features["tilted"][:, None]
    return np.concatenate([corners, np.zeros_like(corners[:, :1])], axis=1)


def fill_nodes(nodes: Array, features: Array) -> None:
    nodes["weights"] = features["weights"]


class Test(NamedTuple):
    """A node with its taps worked out, held in registers while it runs over many windows."""

    rects: Any
    scale: Any
    weights: Any
    threshold: Any


@inlined
def _rect_sum(rect: Any, planes: Array, at: Any) -> Any:
    a, b, c, d = rect
    total = planes[at + a] - planes[at + b] - planes[at + c] + planes[at + d]
    return convert(convert(total, np.int32), np.float32)


@inlined
def locate(node: Any, pitch: int) -> Test:
    rects = four_offsets(node, 0, pitch), four_offsets(node, 4, pitch), four_offsets(node, 8, pitch)
    weights = node.weights[0], node.weights[1], node.weights[2]
    return Test(rects, offset(node, 12, pitch), weights, node.threshold)


@inlined
def value(test: Test, planes: Array, at: Any) -> Any:
    total = test.weights[0] * _rect_sum(test.rects[0], planes, at)
    total = total + test.weights[1] * _rect_sum(test.rects[1], planes, at)
    if test.weights[2] != 0:
        total = total + test.weights[2] * _rect_sum(test.rects[2], planes, at)
    return total * reinterpret(planes[at + test.scale], np.float32)


@inlined
def passes(test: Test, planes: Array, at: Any) -> Any:
    return value(test, planes, at) >= test.threshold


@inlined
def usable(test: Test, planes: Array, at: Any) -> Any:
    return planes[at + test.scale] != 0
