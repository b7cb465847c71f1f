"""From the plain definition of a window's score to the tuned scan, one step at a time, on one thread."""

import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

import facelib
from benchmarks.recording import record
from facelib import samples
from facelib.cascade import Cascade, window_score
from facelib.features import families
from facelib.features.blocks import BLOCK_BYTES
from facelib.features.planes import index, plane_shape, plane_size, scratch, work_for
from facelib.features.values import strip_planes, strips
from facelib.scanning.detection import detection_levels
from facelib.scanning.kernels import plan_for, scan_planes
from facelib.scanning.pyramid import Level

STRIDE = 2
PLAIN_WINDOWS = 600  # The slowest two ways are timed on a random sample.
SEPARATE_WINDOWS = 20_000
REPEATS = 5


@numba.njit(error_model="numpy")
def one_by_one(
    nodes: Any, leaves: Any, starts: Any, stages: Any, planes: Any, pitch: int, places: Any
) -> int:
    """The plain definition, compiled: follow each window to its end, then start on the next."""
    accepted = 0
    for place in places:
        alive, score = families.usable(families.locate(nodes[0], pitch), planes, index(place)), np.float32(0)
        for stage in stages:
            if not alive:
                break
            for tree in range(stage.first, stage.last):
                node = index(starts[tree])
                while node < index(starts[-1]):
                    right = families.passes(families.locate(nodes[node], pitch), planes, index(place))
                    node = index(nodes[node].next[index(right)])
                score += leaves[node]
            alive = score >= stage.threshold
        accepted += alive
    return accepted


def with_own_planes(cascade: Cascade, patches: Any) -> int:
    accepted, skip = 0, cascade.kind.MARGIN // STRIDE
    for batch in strips(patches):
        planes, rows, pitch = strip_planes(cascade.kind, cascade.recipe(STRIDE), patches[batch])
        places = np.arange(len(patches[batch])) * rows * pitch + skip * (pitch + 1)
        for side in cascade.sides:
            accepted += one_by_one(
                *plan_for(side, STRIDE, planes.shape[1])[:4], planes.ravel(), pitch, places
            )
    return accepted


def with_shared_planes(cascade: Cascade, levels: list[Level], way: str) -> int:
    """Scan whole levels."""
    family, accepted = cascade.kind, 0
    for level in levels:
        extent = (np.array([level.columns, level.rows]) - 1) * STRIDE + cascade.window
        pixels = level.cut(level.left, level.top, tuple(extent), family.MARGIN)[0]
        rows, pitch = plane_shape(pixels.shape, STRIDE)
        size, recipe = plane_size(rows * pitch + BLOCK_BYTES), cascade.recipe(STRIDE)
        planes = scratch("planes", family.plane_count(recipe) * size, family.PLANE)
        each = planes.reshape(-1, size)
        family.make_planes(pixels, recipe, work_for(each), each)
        origin = family.MARGIN // STRIDE * (pitch + 1)
        for side in cascade.sides:
            *trees, stages = plan_for(side, STRIDE, size)[:4]
            if way == "one by one":
                places = origin + np.add.outer(np.arange(level.rows) * pitch, np.arange(level.columns))
                accepted += one_by_one(*trees, stages, planes, pitch, places.ravel())
                continue
            if way == "lists":
                stages = stages.copy()
                stages["crowd"] = np.inf
            room = scratch("places", size, np.uint32), scratch("scores", size, np.float32)
            grid = origin, pitch, level.rows, level.columns
            accepted += scan_planes(*trees, stages, planes, grid, True, False, *room)
    return accepted


def sampled(cascade: Cascade, levels: list[Level], count: int) -> Any:
    rng, sizes = np.random.default_rng(0), np.array([level.rows * level.columns for level in levels])
    patches = []
    for level, share in zip(levels, rng.multinomial(count, sizes / sizes.sum()), strict=True):
        x, y = STRIDE * rng.integers([[level.columns], [level.rows]], size=(2, share))
        patches.append(level.cut(level.left + x, level.top + y, cascade.window, cascade.kind.MARGIN))
    return rng.permutation(np.concatenate(patches))


def steps_of(cascade: Cascade) -> dict[str, Any]:
    levels = detection_levels(samples.photo("montage"), cascade)
    total, patches = (
        sum(level.rows * level.columns for level in levels),
        sampled(cascade, levels, SEPARATE_WINDOWS),
    )
    ways: dict[str, tuple[Callable[[], int], int]] = {
        "compiled": (lambda: with_own_planes(cascade, patches), len(patches)),
        **{
            way: (lambda way=way: with_shared_planes(cascade, levels, way), total)
            for way in ("one by one", "lists", "blocks")
        },
    }
    accepted = {way: run() for way, (run, _) in ways.items()}
    if not accepted["one by one"] == accepted["lists"] == accepted["blocks"] > 0:
        raise SystemExit(f"the ways disagree: {accepted}")

    def nanoseconds(run: Callable[[], Any], windows: int) -> float:
        began = time.process_time()
        run()
        return 1e9 * (time.process_time() - began) / windows

    times = np.min([[nanoseconds(*way) for way in ways.values()] for _ in range(REPEATS)], axis=0)
    window_score(cascade, patches[0])
    plain = nanoseconds(
        lambda: [window_score(cascade, each) for each in patches[:PLAIN_WINDOWS]], PLAIN_WINDOWS
    )
    each = {"plain": round(plain), **dict(zip(ways, times.round(2).tolist(), strict=True))}
    return {"windows": total, "nanoseconds": each}


def main() -> None:
    results = {model: steps_of(facelib.load_cascade(model)) for model in ("haar", "channels")}
    print(results)
    record("scan_steps", {"models": results})


if __name__ == "__main__":
    main()
