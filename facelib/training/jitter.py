"""Many slightly different copies of each positive, as the scanner will meet it."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from facelib.compiled import inlined, kernel, thread_map
from facelib.features.planes import Array, Size, index
from facelib.scanning.pyramid import OVERHANG
from facelib.training.roughening import roughened

DETAIL = 2  # sources are kept at this multiple of the window's resolution
CONTEXT = 10  # window pixels kept around each source, for the margin and the jitter
_BATCH = 4096
_ROUGH_TOGETHER = 32  # copies that meet one mishap, as one picture


@dataclass(frozen=True)
class Jitter:
    """How far copies stray from their source: evenly within ± each amount, unless it says otherwise."""

    shift: float = 1.0  #: pixels of the window; half the scanner's stride
    scale: float = 0.08  #: log of the size; about half the scanner's step
    aspect: float = 0.05  #: log of width over height
    roll: float = 3.0  #: degrees; the standard deviation of a normal draw
    turn: tuple[float, float] = (0.0, 0.0)  #: the range, in half-widths, by which the middle swings right
    mirror: bool = True
    blurred: float = 0.15  #: the share that is out of focus
    covered: float = 0.0  #: the share with one side hidden
    cropped: float = 0.0  #: the share that runs off the photo, whose edge the scanner then repeats
    framed: float = 0.0  #: the share that all but fills its photo, so that all four edges repeat
    shaded: float = 0.0  #: the share that is darker than its surroundings, as by skin tone or backlight
    harsh: float = 0.0  #: the share whose lighting strays three times as far
    rough: float = 0.0  #: the share that is badly compressed, grainy, clipped or drawn in ink
    lighting: float = 0.3  #: log of the gamma, and the slope of the brightness across the window


STILL = Jitter(shift=0, scale=0, aspect=0, roll=0, mirror=False, blurred=0, lighting=0)


class Positives(NamedTuple):
    """Sources to copy, with each one's chance of being drawn and its name."""

    sources: Array
    chances: Array
    names: Array

    def draw(
        self,
        count: int,
        window: Size,
        margin: int,
        jitter: Jitter,
        rng: np.random.Generator,
        threads: int | None = None,
    ) -> Array:
        return jittered(self.sources, drawn(self.chances, count, rng), window, margin, jitter, rng, threads)


def drawn(weights: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` sorted indices, each as often as its weight says, to within one (systematic sampling)."""
    totals = np.cumsum(weights)
    return np.searchsorted(totals[:-1], (np.arange(count) + rng.random()) * (totals[-1] / count))


def source_size(window: Size) -> Size:
    return DETAIL * (window[0] + 2 * CONTEXT), DETAIL * (window[1] + 2 * CONTEXT)


def cut_source(grey: Array, box: Array, window: Size, angle: float = 0.0) -> Array:
    """The (x, y, width, height) box of a photo, turned back by `angle` radians, with its context.

    The photo is mirrored beyond its edges, which keeps the local contrast there natural.
    """
    width, height = source_size(window)
    steps = box[2:] / window / DETAIL
    fine = int(np.clip(np.ceil(steps.max()), 1, 3))  # sample finely, then average, so that nothing aliases
    coarse = max(1, int(steps.min() / fine))
    cos, sin = np.cos(angle), np.sin(angle)
    matrix = np.array([[cos, -sin], [sin, cos]]) * steps / fine / coarse
    # Only the part within reach is reduced, since a crowded photo is cut once for each of its boxes.
    middle, reach = box[:2] + box[2:] / 2, np.hypot(width, height) * steps.max() + 2 * coarse
    left, top = (np.clip(middle - reach, 0, np.array(grey.shape[::-1]) - 1) // coarse * coarse).astype(int)
    right, bottom = np.maximum(middle + reach, (left + 1, top + 1)).astype(int)
    photo = Image.fromarray(grey[top:bottom, left:right])
    centre = (middle - (left, top)) / coarse - 0.5
    large = np.empty((height * fine, width * fine), np.float32)
    _warp(np.array(photo.reduce(coarse)), np.append(np.c_[matrix, centre], 0), 1.0, large)
    return np.rint(np.asarray(Image.fromarray(large).reduce(fine))).astype(np.uint8)


def jittered(
    sources: Array,
    picks: Array,
    window: Size,
    margin: int,
    jitter: Jitter,
    rng: np.random.Generator,
    threads: int | None = None,
) -> Array:
    """One random copy of each picked source, as (copies, height, width) with a margin around the window."""
    copies = np.empty((len(picks), window[1] + 2 * margin, window[0] + 2 * margin), np.uint8)
    starts = range(0, len(picks), _BATCH)

    def fill(job: tuple[int, np.random.Generator]) -> None:
        batch, own = slice(job[0], job[0] + _BATCH), job[1]
        shapes = random_shapes(jitter, len(picks[batch]), sources.shape, own)
        fill_copies(sources, picks[batch], shapes, window, jitter, own, copies[batch])

    thread_map(fill, zip(starts, rng.spawn(len(starts)), strict=True), threads)
    return copies


def fill_copies(
    sources: Array,
    picks: Array,
    shapes: Array,
    window: Size,
    jitter: Jitter,
    rng: np.random.Generator,
    copies: Array,
    softer: float = 1.0,
) -> None:
    """Draw each picked source in its shape, with a random look. `softer` scales the blur."""
    count, margin = len(picks), (copies.shape[2] - window[0]) // 2
    looks = _looks(jitter, count, rng)
    looks[:, 0] *= softer
    noise = rng.standard_normal(copies[0].size + _BATCH, np.float32)
    _copy(sources, picks, rng.integers(len(sources), size=count), shapes, looks, noise, window, copies)
    for copy in np.flatnonzero(rng.random(count) < jitter.cropped):
        _crop(copies[copy], int(rng.integers(4)), margin, rng.uniform(0, OVERHANG))
    rough = rng.permutation(count)[: round(jitter.rough * count)]
    for start in range(0, len(rough), _ROUGH_TOGETHER):
        some = rough[start : start + _ROUGH_TOGETHER]
        copies[some] = roughened(np.concatenate(copies[some]), rng).reshape(len(some), *copies.shape[1:])
    for copy, side in product(np.flatnonzero(rng.random(count) < jitter.framed), range(4)):
        _crop(copies[copy], side, margin, rng.uniform(-0.2, 0.08))


def _crop(copy: Array, side: int, margin: int, share: float) -> None:
    """End the photo this share of the way into the window from one side, and repeat its edge."""
    turned = np.rot90(copy, side)
    edge = max(0, margin + round(share * (len(turned) - 2 * margin)))
    turned[:edge] = turned[edge]


def random_shapes(
    jitter: Jitter, count: int, shape: tuple[int, ...], rng: np.random.Generator, step: float = DETAIL
) -> Array:
    """For each copy, the 2×3 map from its pixels (counted from its centre) to its source's, then the turn."""
    x, y, scale, aspect = rng.uniform(-1, 1, (4, count))
    turn = rng.uniform(*jitter.turn, count)
    roll = np.radians(jitter.roll) * rng.standard_normal(count)
    mirror = rng.choice([-1, 1], count) if jitter.mirror else 1
    across = step * np.exp(jitter.scale * scale + jitter.aspect * aspect) * mirror
    down = step * np.exp(jitter.scale * scale - jitter.aspect * aspect)
    left, top = (shape[2] - 1) / 2 + DETAIL * jitter.shift * x, (shape[1] - 1) / 2 + DETAIL * jitter.shift * y
    cos, sin = np.cos(roll), np.sin(roll)
    return np.stack([across * cos, -down * sin, left, across * sin, down * cos, top, turn], axis=1)


def _looks(jitter: Jitter, count: int, rng: np.random.Generator) -> Array:
    """For each copy, the settings that `_copy` unpacks."""
    blur = np.where(
        rng.random(count) < jitter.blurred, rng.uniform(0.4, 1.5, count), rng.uniform(0, 0.3, count)
    )
    lighting = jitter.lighting * np.where(rng.random(count) < jitter.harsh, 3, 1)
    gamma, slope_x, slope_y = lighting * rng.uniform(-1, 1, (3, count))
    shade = np.where(rng.random(count) < jitter.shaded, rng.uniform(0.3, 0.8, count), 0)
    contrast = np.exp(-0.25 * rng.exponential(size=count))
    # A cover comes in from a side or from below, seldom from above, and never reaches the centre.
    direction = np.pi / 2 + rng.uniform(-2.2, 2.2, count)
    reach = np.where(rng.random(count) < jitter.covered, rng.uniform(0.15, 0.7, count), np.inf)
    columns = (
        blur,
        np.exp(gamma),
        shade,
        slope_x,
        slope_y,
        contrast,
        0.7 * contrast * rng.exponential(size=count),
    )
    return np.stack([*columns, np.cos(direction), np.sin(direction), reach], axis=1).astype(np.float32)


@inlined
def _mirrored(place: float, last: int) -> float:
    place = abs(place)
    return max(min(place, 2 * last - place, last - 1e-3), 0.0)


@kernel
def _warp(source: Array, shape: Array, radius: float, target: Array) -> None:
    height, width = target.shape
    bottom, right = source.shape[0] - 1, source.shape[1] - 1
    xs, ys = np.empty(width, np.float32), np.empty(width, np.float32)
    for row in range(height):
        v = row - (height - 1) / 2
        for column in range(width):
            u = column - (width - 1) / 2
            u -= shape[6] * radius * (max(0.0, 1 - (u * u + 0.4 * v * v) / (radius * radius)) - 0.5)
            xs[column] = _mirrored(shape[0] * u + shape[1] * v + shape[2], right)
            ys[column] = _mirrored(shape[3] * u + shape[4] * v + shape[5], bottom)
        for column in range(width):
            x, y = np.int32(xs[column]), np.int32(ys[column])
            dx, dy = xs[column] - np.float32(x), ys[column] - np.float32(y)
            x0, y0, x1, y1 = index(x), index(y), index(min(x + 1, right)), index(min(y + 1, bottom))
            a, b, c, d = (
                np.float32(source[y0, x0]),
                np.float32(source[y0, x1]),
                np.float32(source[y1, x0]),
                np.float32(source[y1, x1]),
            )
            upper, lower = a + dx * (b - a), c + dx * (d - c)
            target[row, column] = upper + dy * (lower - upper)


@kernel
def _blur(flat: Array, step: int, variance: float, spare: Array) -> None:
    passes = int(np.ceil(2 * variance))
    for _ in range(passes):
        side, middle, after = np.float32(variance / passes / 2), flat[step:], flat[2 * step :]
        for i in range(len(after)):
            spare[i] = middle[i] + side * (flat[i] + after[i] - middle[i] - middle[i])
        for i in range(len(after)):
            middle[i] = spare[i]


@kernel
def _copy(
    sources: Array,
    picks: Array,
    covers: Array,
    shapes: Array,
    looks: Array,
    noise: Array,
    window: Size,
    copies: Array,
) -> None:
    height, width = copies.shape[1:]
    patch, spare = np.empty((height, width), np.float32), np.empty(height * width, np.float32)
    us = ((2 * np.arange(width) - width + 1) / window[0]).astype(np.float32)
    vs = ((2 * np.arange(height) - height + 1) / window[1]).astype(np.float32)
    one, white = np.float32(1), np.float32(255)
    for k in range(len(copies)):
        blur, gamma, shade, slope_x, slope_y, contrast, grain, cover_x, cover_y, reach = looks[k]
        _warp(sources[picks[k]], shapes[k], window[0] / 2, patch)
        if reach < np.inf:
            cover = sources[covers[k], ::-1]  # another source's surroundings, upside down
            for y in range(height):
                for x in range(width):
                    if cover_x * us[x] + cover_y * vs[y] > reach:
                        patch[y, x] = cover[y, x]
        _blur(patch.ravel(), 1, blur, spare)
        _blur(patch.ravel(), width, blur, spare)
        for y in range(height):
            grains = noise[k + y * width :]
            for x in range(width):
                # A rational curve stands in for the power: it bends the same way, and it vectorises.
                level = patch[y, x] / (gamma * (white - patch[y, x]) + patch[y, x])
                level *= one + (slope_x * us[x] + slope_y * vs[y]) / np.float32(2)
                oval = np.float32(3) - np.float32(2) * us[x] * us[x] - np.float32(0.9) * vs[y] * vs[y]
                level *= one - shade * min(max(oval, np.float32(0)), one)
                level = white * (contrast * min(level, one) + (one - contrast) / np.float32(3))
                copies[k, y, x] = np.int32(
                    min(max(level + grain * grains[x], np.float32(0)), white) + one / np.float32(2)
                )
