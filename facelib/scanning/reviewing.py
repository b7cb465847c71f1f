"""One proposal's way through the second look, kept step by step for `explain`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facelib.cascade import Cascade
from facelib.features.planes import Array
from facelib.scanning.detection import Face, clipped, proposals, settled_boxes
from facelib.scanning.looking import look_again, poses_of, view_patches
from facelib.scanning.merging import SAME, unnested
from facelib.scanning.pyramid import Pyramid
from facelib.scanning.scanner import scan
from facelib.second_look import CLOSE, CLOSE_VALUES, WIDE, SecondLook, final_scores, responses, view_values


@dataclass(frozen=True, eq=False)
class Review:
    """What became of a box that the scan proposed. One too weak for a look has no views, verdict or face."""

    look: SecondLook
    proposal: Face  #: the scan's merged box and score
    poses: Array  #: at first and after each step: centre x and y, width, clockwise roll, and −1 if mirrored
    views: tuple[Array, ...] = ()  #: the close and the wide view of the last pose, with their margins
    verdict: float | None = None  #: the network's log-odds of a face
    face: Face | None = None  #: the final box and score
    beaten_by: Face | None = None  #: the better box that it is nested with, for which `detect` drops it

    @cached_property
    def values(self) -> Array:
        """What the network read."""
        return np.concatenate([view_values(view) for view in self.views])

    @cached_property
    def evidence(self) -> tuple[Array, Array, float]:
        """What each cell of the close view and of the wide one adds to the verdict, and what offsets add.

        The templates that respond are linear in the values, so the three add up to the verdict.
        """
        look = self.look
        weights = (look.votes[:-1] * (responses(look, self.values) > 0)) @ look.templates
        close, wide = np.split(weights[:-1] * (self.values - look.typical), [CLOSE_VALUES])
        offset = float(weights[-1] + look.votes[-1])
        return close.reshape(CLOSE.shape).sum(axis=0), wide.reshape(WIDE.shape).sum(axis=0), offset


def review_of(
    cascade: Cascade, levels: Pyramid, shape: tuple[int, ...], fit: Callable[[Array], Array]
) -> Review | None:
    """Follow the proposal that stands for a place, given how well boxes `fit` it, if the model looks again.

    That is the one that `detect` leaves there or, failing that, the best to begin or end there.
    """
    if (look := cascade.second_look) is None:
        return None
    boxes, scan_scores = proposals(cascade, levels, scan(cascade, levels), shape)
    seen, starts = scan_scores >= look.least, poses_of(boxes)
    looks = look_again(look, levels.halvings, starts[seen])
    ends, verdicts, scores = boxes.copy(), np.zeros(len(boxes)), np.full(len(boxes), -np.inf)
    ends[seen], verdicts[seen] = settled_boxes(levels, looks.poses), looks.verdicts
    scores[seen] = final_scores(look, looks.verdicts, scan_scores[seen])
    kept_boxes, kept_scores = unnested(ends[seen], scores[seen])

    def face(box: Array, score: float) -> Face:
        return Face._make([*clipped(box[None], shape)[0].tolist(), float(score)])

    kept_fit = fit(clipped(kept_boxes, shape))
    if kept_fit.max(initial=0) > SAME:
        near = seen & (ends == kept_boxes[kept_fit.argmax()]).all(axis=1)
    else:
        near = np.maximum(fit(clipped(boxes, shape)), fit(clipped(ends, shape))) > SAME
    if not near.any():
        return None
    row = max(np.flatnonzero(near), key=lambda row: (scores[row], scan_scores[row]))
    proposal, start = face(boxes[row], scan_scores[row]), starts[[row]]
    if not seen[row]:
        return Review(look, proposal, start)

    shortened = (replace(look, steps=look.steps[:count]) for count in range(len(look.steps) + 1))
    poses = np.concatenate([look_again(each, levels.halvings, start).poses for each in shortened])
    views = tuple(view_patches(levels.halvings, poses[-1], poses[0, 2]))
    # The best box that it is nested with claims it, and a box that is kept claims itself.
    own = face(ends[row], scores[row])
    claimant = next(
        face(box, score)
        for box, score in zip(kept_boxes, kept_scores, strict=True)
        if len(unnested(np.array([box, ends[row]]), np.ones(2))[0]) == 1
    )
    beaten_by = None if claimant == own else claimant
    return Review(look, proposal, poses, views, float(verdicts[row]), own, beaten_by)
