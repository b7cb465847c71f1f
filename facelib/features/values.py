"""The values of many features in many windows, for training."""

from typing import NamedTuple

import numpy as np

from facelib.compiled import kernel, kernel_using, thread_map
from facelib.errors import DataError
from facelib.features import families, haar
from facelib.features.families import Family, make_nodes
from facelib.features.planes import Array, Recipe, index, plane_shape, plane_size, scratch, work_for

_STRIP_PIXELS = 200_000


class Strip(NamedTuple):
    """The planes of patches laid one above another, each taking `rows` rows."""

    planes: Array
    rows: int
    pitch: int


def strips(patches: Array) -> list[slice]:
    """Batches of patches whose planes fit the cache."""
    count = max(1, _STRIP_PIXELS // (patches.shape[1] * patches.shape[2]))
    return [slice(start, start + count) for start in range(0, len(patches), count)]


def strip_planes(family: Family, recipe: Recipe, patches: Array) -> Strip:
    """The planes of a batch of patches, in this thread's buffer."""
    rows, pitch = plane_shape(patches.shape[1:], recipe.stride)
    pixels = np.pad(patches, ((0, 0), (0, rows * recipe.stride - patches.shape[1]), (0, 0)))
    size = plane_size((len(patches) * rows + 1) * pitch)
    planes = scratch("planes", family.plane_count(recipe) * size, family.PLANE).reshape(-1, size)
    family.make_planes(pixels.reshape(-1, patches.shape[2]), recipe, work_for(planes), planes)
    return Strip(planes, rows, pitch)


class WindowTable:
    """The planes of many windows, one column each, so that a feature runs along a row for all of them."""

    def __init__(self, family: Family, recipe: Recipe, patches: Array, threads: int | None = None) -> None:
        """`patches` is (windows, height, width) in bytes, each window with its family's margin."""
        self.family, self.recipe = family, recipe
        stride, skip = recipe.stride, family.MARGIN // recipe.stride
        reach = 0 if family.MARGIN else 1  # an integral image is one entry larger than its pixels
        rows, columns = (side // stride + reach for side in recipe.window[::-1])
        self.shape = family.plane_count(recipe), rows, columns
        self.entries = np.empty((np.prod(self.shape), len(patches)), family.PLANE)

        def fill(batch: slice) -> None:
            strip = strip_planes(family, recipe, patches[batch])
            planes = strip.planes[:, : len(patches[batch]) * strip.rows * strip.pitch]
            cut = planes.reshape(self.shape[0], -1, strip.rows, strip.pitch)
            target = self.entries.reshape(*self.shape, -1)[..., batch]
            target[...] = np.moveaxis(cut[:, :, skip : skip + rows, skip : skip + columns], 1, -1)

        thread_map(fill, strips(patches), threads)

    def rows_of(self, features: Array) -> Array:
        """The row of `entries` that each tap of each feature reads."""
        taps = self.family.taps(features, self.recipe.stride)
        return np.asarray(np.ravel_multi_index(tuple(np.moveaxis(taps, -1, 0)), self.shape))

    def values(self, features: Array, windows: Array | None = None, threads: int | None = None) -> Array:
        """The (features, windows) matrix of values, for all windows or for those listed."""
        rows, entries = self.rows_of(features), self.entries
        if windows is not None:
            used, places = np.unique(rows, return_inverse=True)
            rows = places.reshape(rows.shape)
            entries = scratch("entries", len(used) * len(windows), entries.dtype).reshape(len(used), -1)
            picks = windows.astype(np.uint32)
            thread_map(
                lambda part: _pick(self.entries, used[part], picks, entries[part]), _parts(len(used)), threads
            )
        nodes = make_nodes(self.family, features, base=0 * rows, row=rows)
        values = np.empty((len(features), entries.shape[1]), self.family.VALUE)
        thread_map(
            lambda part: _fill_values(nodes[part], entries.ravel(), values[part]), _parts(len(nodes)), threads
        )
        return values


def haar_values(features: Array, windows: Array, threads: int | None = None) -> Array:
    """The float32 (features, windows) matrix of Haar values for uint8 `windows` (count, height, width).

    A value is the feature's weighted sum divided by area × standard deviation, both of the window less its
    outermost pixels. In a flat window it is 0.
    """
    if windows.ndim != 3 or windows.dtype != np.uint8:
        raise DataError(f"windows must be uint8 (count, height, width), not {windows.dtype} {windows.shape}")
    size = windows.shape[2], windows.shape[1]
    if not haar.fits(features, size).all():
        raise DataError(f"some features do not fit in a window of {size[0]}×{size[1]}")
    recipe = Recipe(size, stride=1, tilted=bool(features["tilted"].any()))
    return WindowTable(haar, recipe, windows, threads).values(features, threads=threads)


def _parts(count: int) -> list[slice]:
    step = max(32, count // 8 + 1)
    return [slice(start, start + step) for start in range(0, count, step)]


@kernel
def _pick(entries: Array, rows: Array, columns: Array, picked: Array) -> None:
    for k in range(len(rows)):
        source, target = entries[rows[k]], picked[k]
        for i in range(len(columns)):
            target[i] = source[columns[i]]


@kernel_using("features/*.py")
def _fill_values(nodes: Array, entries: Array, values: Array) -> None:
    count = values.shape[1]
    for k in range(len(nodes)):
        test, row = families.locate(nodes[k], count), values[k]
        for i in range(count):
            row[i] = families.value(test, entries, index(i))
