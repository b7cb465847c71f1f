"""The one scanner: a cascade over the windows of some pyramid levels, tile by tile."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facelib.cascade import Cascade
from facelib.compiled import kernel_using, thread_count, thread_map
from facelib.errors import DataError
from facelib.features import families
from facelib.features.planes import Array, Recipe, Size, scratch, work_for
from facelib.features.values import strip_planes, strips
from facelib.scanning.kernels import plan_for, scan_listed, scan_planes
from facelib.scanning.pyramid import Level, resample
from facelib.scanning.tiles import JOB_TILES, Job, jobs_for

JOB_WINDOWS = 250_000  # a few milliseconds
FEW_WINDOWS = 20_000  # are scanned sooner than they could be shared among threads


class Windows(NamedTuple):
    """Accepted windows: the number of each one's level, its top left corner on that level, and its score."""

    level: Array
    x: Array
    y: Array
    score: Array


def scan(
    cascade: Cascade, levels: Sequence[Level], threads: int | None = None, skipping: bool = False
) -> Windows:
    """Every window that the cascade accepts, in an order that does not depend on `threads`.

    A window that both sides of a two-sided cascade accept is listed twice.
    `skipping` is OpenCV's shortcut: a window rejected by the first stage takes the next of its row with it.
    Tiles then hold whole rows, and the order is by level, then y, then x.
    """
    reach = cascade.window[0] + 2 * cascade.kind.MARGIN, cascade.window[1] + 2 * cascade.kind.MARGIN
    count, windows = thread_count(threads), sum(level.columns * level.rows for level in levels)
    count = count if windows >= FEW_WINDOWS else 1
    each = min(JOB_WINDOWS, windows // (32 * count)) if count > 1 else JOB_WINDOWS
    jobs = jobs_for(tuple(level[2:] for level in levels), reach, skipping, each)
    parts = thread_map(lambda job: _scan_job(cascade, levels, job, skipping), jobs, count)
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


def _scan_job(cascade: Cascade, levels: Sequence[Level], job: Job, skipping: bool) -> tuple[Array, Array]:
    """The level, x and y of a job's accepted windows as three rows, and their scores."""
    family, size = cascade.kind, job.plane_size
    plans = [plan_for(side, job.stride, size) for side in cascade.sides]
    (nodes, leaves, starts, stages, recipe), own = plans[0], [levels[k] for k in job.tiles[:, 0].tolist()]
    # Tuples of one length and one type, so that one compiled form serves every job.
    own += own[:1] * (JOB_TILES - len(own))
    sources = tuple(level.source if level.source.flags.carray else level.source.copy() for level in own)
    sizes = tuple(level.size for level in own)

    room = len(plans) * job.windows
    corners = scratch("corners", 3 * room, np.uint32).reshape(3, room)
    scores = scratch("scores", room, cascade.score_type)
    pixels = scratch("tile", job.stride**2 * size, np.uint8)
    planes = scratch("planes", family.plane_count(recipe) * size, family.PLANE).reshape(-1, size)
    trees = nodes, plans[-1].nodes, leaves, starts, stages
    rules = len(plans), family.MARGIN, cascade.soft, skipping
    buffers = pixels, work_for(planes), planes, corners, scores
    count = _scan_stacks(sources, sizes, job.tiles, job.stacks, trees, recipe, rules, buffers)
    return corners[:, :count].view(np.int32).astype(np.int64), scores[:count].copy()


@kernel_using("lanes.py", "integral.py", "features/*.py", "scanning/*.py")
def _scan_stacks(
    sources: tuple[Array, ...],
    sizes: tuple[Size, ...],
    tiles: Array,
    stacks: Array,
    trees: tuple[Array, ...],
    recipe: Recipe,
    rules: tuple[int, int, bool, bool],
    buffers: tuple[Array, ...],
) -> int:
    """Resize, make planes and scan, all in one call: threads queue for the interpreter at each return."""
    nodes, mirrored, leaves, starts, stages = trees
    (sides, margin, soft, skipping), (spare, work, planes, corners, scores) = rules, buffers
    stride, places, flat, end = recipe.stride, corners[0], planes.ravel(), 0
    for first, last, width in stacks:
        pixels = spare[: tiles[last - 1, -1] * width].reshape(-1, width)
        for k in range(first, last):
            _, x, y, _, _, top, bottom = tiles[k]
            resample(sources[k], sizes[k][0], sizes[k][1], x - margin, y - margin, pixels[top:bottom])
        families.make_planes(nodes[0], pixels, recipe, work, planes)
        pitch = width // stride + 1
        for k in range(first, last):
            level, x, y, columns, rows, top, _ = tiles[k]
            origin, begin = (top + margin) // stride * pitch + margin // stride, end
            for side in range(sides):
                grid, asked = (origin, pitch, rows, columns), mirrored if side else nodes
                end += scan_planes(
                    asked, leaves, starts, stages, flat, grid, soft, skipping, places[end:], scores[end:]
                )
            for i in range(begin, end):
                row, column = divmod(places[i] - origin, pitch)
                corners[0, i], corners[1, i], corners[2, i] = level, x + column * stride, y + row * stride
    return end
