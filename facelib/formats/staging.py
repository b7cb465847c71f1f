"""A soft cascade as OpenCV must have it, and back.

OpenCV starts each stage's sum at 0, so each stage lists all the trees up to its end. In front goes a stage
that every window passes, since a rejection by the first stage makes OpenCV skip the next window too.
"""

from dataclasses import replace

import numpy as np

from facelib.cascade import Cascade, joined
from facelib.errors import ModelError
from facelib.features.planes import Array

MAX_REPEATS = 6  # of each tree, on average; stages that double in size need under 2
FEW_TREES = 1000  # so few may be repeated more often
LEAST_MARGIN = 0.2  # of `min_score`; chosen on MIT+CMU, for OpenCV's default of three neighbours


def for_counting(soft: Cascade) -> Cascade:
    """The cascade with a higher last threshold, fit for OpenCV's grouping.

    `detect` weighs each window by its margin, so weak ones do no harm. OpenCV counts them all alike.
    """
    thresholds = soft.stage_thresholds.copy()
    thresholds[-1] += LEAST_MARGIN * max(soft.min_score, 0)
    return replace(soft, stage_thresholds=thresholds)


def as_staged(soft: Cascade) -> Cascade:
    """The staged cascade that accepts the same windows, with the same final score."""
    ends = soft.stage_starts[1:]
    if ends.sum() > max(MAX_REPEATS * ends[-1], FEW_TREES):
        raise ModelError(
            f"it rejects at {len(ends):,} points, and OpenCV would add up all earlier trees again at each: "
            f"{ends.sum():,} in place of {ends[-1]:,}"
        )
    trees = np.concatenate([np.arange(end) for end in ends])
    repeated = _with_trees(soft, trees, ends, soft.stage_thresholds)
    stump = soft.features[:1], soft.thresholds[:1], np.array([[0, -1]]), np.zeros(2)
    one = np.ones(1, int)
    gate = Cascade(soft.family, soft.window, *stump, one, one, -one, min_contrast=soft.min_contrast)
    return replace(joined([gate, repeated]), soft=False)


def as_soft(staged: Cascade) -> Cascade | None:
    """The soft cascade that `as_staged` made this from, if it is sure to give the very same scores."""
    ends, starts = staged.stage_sizes[1:], staged.stage_starts
    sizes = np.diff(ends, prepend=0)
    if len(sizes) == 0 or sizes.min() < 1 or staged.stage_thresholds[0] > 0:
        return None
    soft = _with_trees(staged, np.arange(starts[-2], starts[-1]), sizes, staged.stage_thresholds[1:])
    # A soft score is kept in single precision, where these sums need no rounding.
    steps = soft.leaves.astype(float) * 1024
    largest = np.maximum.reduceat(abs(steps), soft.tree_starts[:-1] + np.arange(ends[-1]))
    if np.any(steps % 1) or largest.sum() > 2**24:
        return None
    again = as_staged(soft)
    names = "features", "thresholds", "children", "leaves", "tree_sizes"
    same = all(np.array_equal(getattr(again, name), getattr(staged, name)) for name in names)
    return replace(soft, soft=True) if same else None


def _with_trees(cascade: Cascade, trees: Array, stage_sizes: Array, stage_thresholds: Array) -> Cascade:
    starts, sizes = cascade.tree_starts[trees], cascade.tree_sizes[trees]
    nodes = _runs(starts, sizes)
    return replace(
        cascade,
        features=cascade.features[nodes],
        thresholds=cascade.thresholds[nodes],
        children=cascade.children[nodes],
        leaves=cascade.leaves[_runs(starts + trees, sizes + 1)],
        tree_sizes=sizes,
        stage_sizes=stage_sizes,
        stage_thresholds=stage_thresholds,
    )


def _runs(starts: Array, lengths: Array) -> Array:
    """The ranges from each start, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
