"""Pictures of windows, and of Haar features laid over them."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from facelib.features.masks import as_picture
from facelib.plots.style import HIGHLIGHT, WIDTH


def draw_pixels(axes: Axes, pixels: ArrayLike, title: str = "", **options: Any) -> Any:
    """Draw pixels with no axes, so that pixel (x, y) fills the square from (x, y) to (x + 1, y + 1).

    Bytes run from black at 0 to white at 255; other values are stretched. `options` go to `imshow`.
    """
    grid = np.asanyarray(pixels)
    height, width = grid.shape[:2]
    defaults = {"cmap": "gray", "vmin": 0, "vmax": 255} if grid.dtype == np.uint8 else {"cmap": "gray"}
    axes.set_axis_off()
    axes.set_title(title, fontsize=11)
    return axes.imshow(grid, extent=(0, width, height, 0), **(defaults | options))


def draw_windows(axes: Axes, windows: ArrayLike, columns: int = 12, title: str = "", **options: Any) -> Any:
    """Draw a stack of windows in rows, with a gap of one pixel between them."""
    stack = np.asarray(windows)
    count, height, width = stack.shape
    rows = -(-count // columns)
    sheet = np.ma.masked_all((rows * (height + 1) - 1, columns * (width + 1) - 1), stack.dtype)
    sheet.data[:] = 0
    for index, window in enumerate(stack):
        row, column = divmod(index, columns)
        sheet[row * (height + 1) :, column * (width + 1) :][:height, :width] = window
    return draw_pixels(axes, sheet, title, interpolation="nearest", **options)


def window_grid(groups: dict[str, ArrayLike], columns: int = 12, **options: Any) -> Figure:
    """A block of windows under each title in `groups`."""
    stacks = [np.asarray(windows) for windows in groups.values()]
    heights = [-(-len(stack) // columns) * stack.shape[1] / stack.shape[2] for stack in stacks]
    size = WIDTH, (WIDTH - 0.1) * sum(heights) / columns + 0.35 * len(stacks)
    figure, panels = plt.subplots(len(stacks), figsize=size, height_ratios=heights, squeeze=False)
    for axes, title, stack in zip(panels.flat, groups, stacks, strict=True):
        draw_windows(axes, stack, columns, title, **options)
    return figure


def draw_outline(axes: Axes, inside: ArrayLike, colour: str = HIGHLIGHT, linewidth: float = 1.5) -> None:
    """Draw the border of the true pixels of `inside`, on axes set up by `draw_pixels`."""
    padded = np.pad(np.asarray(inside, bool), 1)
    upright = [[(x, y), (x, y + 1)] for y, x in np.argwhere(np.diff(padded[1:-1], axis=1))]
    level = [[(x, y), (x + 1, y)] for y, x in np.argwhere(np.diff(padded[:, 1:-1], axis=0))]
    lines = LineCollection(upright + level, colors=colour, linewidths=linewidth, capstyle="projecting")
    lines.set_clip_on(False)
    axes.add_collection(lines, autolim=False)


def draw_feature(
    axes: Axes, feature: Any, face: ArrayLike, title: str = "", polarity: int = 1, opacity: float = 0.7
) -> None:
    """Lay a Haar feature over a window: white where it adds pixels, black where it subtracts them.

    A `polarity` of -1 swaps the two, for a feature on which faces score low.
    """
    height, width = np.shape(face)
    draw_signs(axes, polarity * as_picture(feature, (width, height)), face, title, opacity)


def draw_signs(axes: Axes, signs: np.ndarray, face: ArrayLike, title: str = "", opacity: float = 0.7) -> None:
    """Lay white over a window where `signs` is positive, and black where it is negative."""
    draw_pixels(axes, face, interpolation="nearest")
    draw_pixels(
        axes,
        np.dstack([signs > 0] * 3 + [opacity * (signs != 0)]).astype(float),
        title,
        interpolation="nearest",
    )
    draw_outline(axes, signs != 0)


def feature_grid(
    features: Sequence[Any],
    face: ArrayLike,
    titles: Sequence[str] | None = None,
    polarities: Sequence[int] | None = None,
    columns: int = 4,
    opacity: float = 0.7,
) -> Figure:
    """Each of `features` laid over the same window, as `draw_feature` does it."""
    rows = -(-len(features) // columns)
    lines = 0 if titles is None else 1 + max(title.count("\n") for title in titles)
    height, width = np.shape(face)
    size = WIDTH, rows * (WIDTH / columns * height / width + 0.2 * lines)
    figure, panels = plt.subplots(rows, columns, figsize=size, squeeze=False, layout="compressed")
    for axes in panels.flat:
        axes.set_axis_off()
    for index, feature in enumerate(features):
        title = "" if titles is None else titles[index]
        polarity = 1 if polarities is None else polarities[index]
        draw_feature(panels.flat[index], feature, face, title, polarity, opacity)
    return figure
