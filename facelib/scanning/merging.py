"""From many overlapping windows to one box for each face."""

import numpy as np

from facelib.compiled import inlined, kernel
from facelib.features.planes import Array, index

SAME = 0.4  # intersection over union above which two windows show the same face
NESTED = 0.5  # a box is dropped when this share of it, or of a better box, lies in both


def merge(boxes: Array, votes: Array) -> tuple[Array, Array]:
    """Merge (x, y, width, height) rows into fewer, and return them with their scores, best first."""
    return unnested(*grouped(boxes, votes))


def grouped(boxes: Array, votes: Array) -> tuple[Array, Array]:
    """The window with the greatest vote claims those that overlap it, and so on down.

    A group's box is the mean of its windows, weighted by their votes. Its score is the root of their sum.
    """
    sums = _group_sums(boxes, votes, nested=False)[1]
    return sums[:, :4] / sums[:, 4:], np.sqrt(sums[:, 4])


def unnested(boxes: Array, scores: Array) -> tuple[Array, Array]:
    """Best first, without each box that mostly lies in a better one, or holds most of one."""
    kept = _group_sums(boxes, scores, nested=True)[0]
    return boxes[kept], scores[kept]


def _group_sums(boxes: Array, votes: Array, nested: bool) -> tuple[Array, Array]:
    """Each group's leader, best first, and its sums of vote × box and of votes."""
    return _claim(boxes, votes, (-votes).argsort(stable=True), boxes[:, 0].argsort(stable=True), nested)


@inlined
def _overlaps(a: Array, b: Array, nested: bool) -> bool:
    across = max(0.0, min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0]))
    both = across * max(0.0, min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1]))
    area_a, area_b = a[2] * a[3], b[2] * b[3]
    return both > (NESTED * min(area_a, area_b) if nested else SAME * (area_a + area_b - both))


@kernel
def _claim(
    boxes: Array, votes: Array, best_first: Array, by_left: Array, nested: bool
) -> tuple[Array, Array]:
    count, groups, widest = len(boxes), 0, 0.0
    leaders, sums, rank = np.empty(count, np.int64), np.zeros((count, 5)), np.empty(count, np.int64)
    # The edges in order of left edge, for a quick first look. A claimed box is moved below everything.
    lefts, tops, bottoms = np.empty(count), np.empty(count), np.empty(count)
    for place, number in enumerate(by_left):
        x, y, width, height = boxes[number]
        rank[number], widest = place, max(widest, width)
        lefts[place], tops[place], bottoms[place] = x, y, y + height
    for leader in best_first:
        first = last = rank[leader]
        if tops[first] == np.inf:
            continue
        # Only boxes whose left edges lie in this range can be claimed, so a large photo stays quick.
        x, y, width, height = box = boxes[leader]
        least, most = (
            (x - widest, x + width) if nested else (x + width - width / SAME, x + (1 - SAME) * width)
        )
        while first > 0 and lefts[index(first - 1)] >= least:
            first -= 1
        while last < count and lefts[index(last)] <= most:
            last += 1
        for near in range(index(first), index(last)):
            if (tops[near] < y + height) & (bottoms[near] > y) and _overlaps(
                box, boxes[by_left[near]], nested
            ):
                other, tops[near] = by_left[near], np.inf
                for side in range(5):
                    sums[groups, side] += votes[other] * (boxes[other, side] if side < 4 else 1)
        leaders[groups], groups = leader, groups + 1
    return leaders[:groups], sums[:groups]
