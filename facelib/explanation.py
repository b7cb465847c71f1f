"""`explain`: one window's way through a cascade, feature by feature, and what became of its box."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from facelib.cascade import Cascade, Step, window_steps
from facelib.errors import SettingError
from facelib.features.describing import describe
from facelib.features.planes import Array
from facelib.formats.cascades import ModelLike, load_cascade
from facelib.images import ImageLike, as_grey, name_of
from facelib.matching import box_overlap, shapes
from facelib.scanning.detection import (
    MAX_ENLARGEMENT,
    Face,
    check_settings,
    clipped,
    detect,
    detection_levels,
    window_boxes,
)
from facelib.scanning.merging import SAME
from facelib.scanning.pyramid import Level
from facelib.scanning.reviewing import Review, review_of
from facelib.scanning.scanner import Windows, scan

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NEAR = 0.6  # a rejected window must overlap the box this well to stand for it


class Question(NamedTuple):
    """One feature that was read, and the answer that it gave."""

    stage: int
    tree: int
    feature: Any
    value: float
    threshold: Any  #: for an LBP feature, the set of codes that go left, as bits
    right: bool  #: whether the window went right: for Haar and channels, whether value ≥ threshold

    @property
    def answer(self) -> str:
        if np.ndim(self.threshold):
            return f"{self.value:.0f} {'not in' if self.right else 'in'} set"
        return f"{self.value:.3g} {'≥' if self.right else '<'} {self.threshold:.3g}".replace("-", "−")


@dataclass(frozen=True, eq=False)
class Explanation:
    """What a cascade made of one window. Print it, or `plot` it; in Jupyter it shows itself."""

    cascade: Cascade
    patch: Array  #: the window's grey pixels at the model's size, with its family's margin
    box: tuple[int, ...] | None = None  #: x, y, width and height on the photo
    face: Face | None = None  #: the box that `detect` makes of it and its neighbours, whatever its score
    note: str = ""
    review: Review | None = None  #: for a model with a second look, what that made of the scan's box

    @property
    def pixels(self) -> Array:
        """The window without its margin."""
        margin, (width, height) = self.cascade.kind.MARGIN, self.cascade.window
        return self.patch[margin : margin + height, margin : margin + width]

    @cached_property
    def steps(self) -> list[Step]:
        """Each tree that the window met, with the score after it. A flat window may meet none."""
        return list(window_steps(self.cascade, self.patch))

    @property
    def accepted(self) -> bool:
        """Whether it passed every stage."""
        return bool(self.steps) and not self.steps[-1].rejected

    @cached_property
    def questions(self) -> list[Question]:
        """Every feature that was read, in order."""
        cascade, asked = self.cascade, []
        value_of: Any = cascade.kind.reader(self.patch, cascade.recipe(stride=1))
        for step in self.steps:
            for feature, limit in zip(
                cascade.features[step.nodes], cascade.thresholds[step.nodes], strict=True
            ):
                value = value_of(feature)
                right = cascade.kind.goes_right(value, limit)
                asked.append(Question(step.stage, step.tree, feature, value, limit, right))
        return asked

    @cached_property
    def evidence(self) -> Array:
        """Each tree's output, shared evenly among the features that it read and then among their pixels.

        In a staged model a tree's share of its stage's threshold is taken off first. This shows where the
        trees looked, and what they concluded; it does not say what changing a pixel would do.
        """
        cascade, total = self.cascade, np.zeros(self.pixels.shape)
        par = cascade.stage_thresholds / cascade.stage_sizes * (not cascade.soft)
        for step in self.steps:
            for node in step.nodes:
                covered = describe(cascade.family, cascade.features[node], cascade.window).signs != 0
                total[covered] += (step.leaf - par[step.stage]) / len(step.nodes) / max(1, covered.sum())
        return total

    @property
    def verdict(self) -> str:
        """What happened, in a few sentences."""
        cascade = self.cascade
        name = "The window" + (" at ({}, {}), {}×{},".format(*self.box) if self.box else "")
        if not self.steps:
            limit = f"its standard deviation is {cascade.min_contrast:g} or less"
            return f"{name} was rejected unread, as too flat: {limit}."
        last, stages = self.steps[-1], len(cascade.stage_sizes)
        count = sum(len(step.nodes) for step in self.steps)
        fate = (
            f"passed all {stages} stages" if self.accepted else f"fell at stage {last.stage + 1} of {stages}"
        )
        needed = cascade.stage_thresholds[last.stage]
        text = f"{name} {fate}, after {count:,} features. It scored {last.score:.2f} and needed {needed:.2f}."
        if self.review is not None:
            text += _review_text(self.review, cascade.min_score)
        elif self.face is not None:
            score = self.face.score
            text += (
                f" Merged with its neighbours it scores {score:.1f}, {_against(score, cascade.min_score)}."
            )
        return re.sub(r"(?<=[ (])-", "−", f"{text} {self.note}".strip())

    def listing(self, trees: int | None = None) -> str:
        """The first `trees` trees, or all, feature by feature. Stages and trees count from 1."""
        lines, questions, cascade = [], iter(self.questions), self.cascade
        for step in self.steps[:trees]:
            lines.append(f"Tree {step.tree + 1}")
            for _, question in zip(step.nodes, questions, strict=False):
                detail = describe(cascade.family, question.feature, cascade.window).detail
                lines.append(f"  {detail}: {question.answer}")
            lines.append(f"  adds {step.leaf:+.2f}, making {step.score:+.2f}")
            if step.tree + 1 == cascade.stage_starts[step.stage + 1]:
                needed, fate = cascade.stage_thresholds[step.stage], "rejected" if step.rejected else "passed"
                lines.append(f"Stage {step.stage + 1} needs {needed:+.2f}: {fate}")
        if left := len(self.steps) - len(self.steps[:trees]):
            lines.append(f"… and {left:,} more trees, which .listing() gives")
        return "\n".join(lines).replace(" -", " −")

    def plot(self) -> "Figure":
        """The window, where the evidence lay, the score tree by tree, and any second look's views."""
        if find_spec("matplotlib") is None:
            raise SettingError("plotting needs Matplotlib: pip install 'facelib[plots]'")
        from facelib.plots.explanation import plot_explanation

        return plot_explanation(self)

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.listing(4)}".strip()

    def _repr_png_(self) -> tuple[str, dict[str, str]] | None:
        if find_spec("matplotlib") is None:
            return None
        from facelib.plots.style import encoded, few_colours, rendered

        return encoded(few_colours(rendered(self.plot())), "PNG"), {"alt": self.verdict}


def _against(score: float, min_score: float) -> str:
    fate = "which reaches" if score >= min_score else "but that is below"
    return f"{fate} the model's min_score of {min_score:.1f}"


def _review_text(review: Review, min_score: float) -> str:
    look, scan_score, face = review.look, review.proposal.score, review.face
    text = f" Merged with its neighbours it scores {scan_score:.2f}"
    if face is None:
        return f"{text}, but a second look needs {look.least:.2f}, so it was dropped."
    first, last = review.poses[[0, -1]]
    shift, roll = np.hypot(*(last - first)[:2]), np.degrees(last[3])
    text += (
        f".\nA second look moved that box by {shift:.1f} pixels, scaled it by {last[2] / first[2]:.2f} and "
        f"turned it {abs(roll):.0f}° {'anti' * bool(roll < 0)}clockwise. The network's verdict there"
        f"{', on the mirror image,' * bool(last[4] < 0)} was {review.verdict:+.1f}. The final score is "
        f"softplus({review.verdict:.1f} + {look.trust:g} × log {scan_score:.2f}) = {face.score:.1f}"
    )
    if review.beaten_by is None:
        return f"{text}, {_against(face.score, min_score)}."
    better = "({}, {}), {}×{}, which scores {:.1f}".format(*review.beaten_by)
    return f"{text}, but it was dropped for overlapping the box at {better}."


def explain(
    image: ImageLike,
    face: Any,
    model: ModelLike = None,
    *,
    min_size: float | None = None,
    scale_factor: float | None = None,
) -> Explanation:
    """Show why a part of a photo was, or was not, taken for a face.

    A box is merged from many windows, so this follows the best of those that `detect` tries there:
    the one that scores highest or, if all are rejected, the one that lasts longest. If the model takes a
    second look, it then follows the merged box to its final score.

    Args:
        image: the photo, as for `detect`.
        face: a `Face`, or any box as (x, y, width, height), such as one round a face that was missed.
        model: as for `detect`.
        min_size: if you gave one to `detect`, give the same.
        scale_factor: likewise.
    """
    cascade = load_cascade(model)
    check_settings(cascade, min_size, None, scale_factor, None)
    grey = as_grey(image)
    box, note = _checked_box(face, grey.shape, name_of(image)), ""
    width = max(box[2:] / cascade.window) * cascade.window[0]

    def found() -> list[Face]:
        return detect(grey, cascade, min_size, scale_factor=scale_factor, min_score=-np.inf)

    # The photo's corner can leave a box smaller than any window.
    if min_size is None and width < 0.8 * cascade.window[0] and tuple(box) not in [f[:4] for f in found()]:
        min_size = max(round(width), cascade.window[0] / MAX_ENLARGEMENT)
        note = f"So small a window is tried only with min_size={min_size:g}."
    whole = detection_levels(grey, cascade, min_size, scale_factor=scale_factor)
    if not whole:
        raise SettingError(
            f"{name_of(image)}: the photo is smaller than the smallest window, so none is tried"
        )

    if review := review_of(cascade, whole, grey.shape, lambda boxes: _overlaps(boxes, box)):
        box = np.array(review.proposal[:4])  # The windows lie where the box began.
    levels = [_around(box, level, cascade, grey.shape) for level in whole]
    tries = []
    for side in cascade.sides:
        best, accepted = _best_window(side, levels, box, grey.shape)
        patch = levels[best.level[0]].cut(best.x, best.y, cascade.window, cascade.kind.MARGIN)[0]
        progress = max(((step.tree, step.score) for step in window_steps(side, patch)), default=(-1, 0))
        tries.append(((accepted, progress), side, best, patch))
    (accepted, _), side, best, patch = max(tries, key=lambda each: each[0])
    place = clipped(window_boxes(levels, best, cascade.window, grey.shape), grey.shape)[0]
    merged = review.face if review and not review.beaten_by else None
    if accepted and not cascade.second_look:
        faces = found()
        overlaps = _overlaps(np.array([each[:4] for each in faces]), box)
        merged = faces[int(overlaps.argmax())] if overlaps.max(initial=0) > SAME else None
    if accepted and not (merged or review):
        note = f"It was merged into a better box nearby, or dropped as lying in one. {note}".strip()
    return Explanation(side, patch, tuple(place.tolist()), merged, note, review)


def _checked_box(face: Any, shape: tuple[int, ...], name: str) -> Array:
    """The part of the box that lies on the photo."""
    try:
        box = np.array(face, float)
    except (TypeError, ValueError):
        box = np.empty(0)
    if box.shape not in ((4,), (5,)) or not np.isfinite(box[:4]).all() or box[2:4].min() <= 0:
        raise SettingError(
            "face must be one Face, such as faces[0], or (x, y, width, height) with sizes above 0"
        )
    if (box[:2] >= shape[::-1]).any() or (box[:2] + box[2:4] <= 0).any():
        raise SettingError(f"{name}: the box lies outside the photo, which is {shape[1]}×{shape[0]}")
    return clipped(box[None, :4], shape)[0]


def _overlaps(boxes: Array, box: Array) -> Array:
    return box_overlap(shapes(boxes), shapes(box))[:, 0]


def _around(box: Array, level: Level, cascade: Cascade, shape: tuple[int, ...]) -> Level:
    """The part of a level's grid whose windows are centred within one window's size of the box's centre."""
    window, corner = np.array(cascade.window), np.array([level.left, level.top])
    centred = (box[:2] + box[2:] / 2) * level.size / shape[::-1] - window / 2
    ends = (centred + np.outer([-1, 1], window) - corner) // level.stride
    first, last = np.clip(ends, 0, (level.columns - 1, level.rows - 1)).astype(int)
    (left, top), (columns, rows) = (corner + first * level.stride).tolist(), (last - first + 1).tolist()
    return level._replace(left=left, top=top, columns=columns, rows=rows)


def _best_window(
    cascade: Cascade, levels: list[Level], box: Array, shape: tuple[int, ...]
) -> tuple[Windows, bool]:
    """The one window that stands for the box, and whether it is accepted."""

    def fit(windows: Windows) -> Array:
        return _overlaps(clipped(window_boxes(levels, windows, cascade.window, shape), shape), box)

    def best(windows: Windows, merit: Array) -> Windows:
        return Windows(*(column[[merit.argmax()]] for column in windows))

    def best_after(stages: int) -> Windows | None:
        whole = stages == len(cascade.stage_sizes)
        alive = scan(cascade if whole else cascade.first_stages(stages), levels, threads=1)
        near = fit(alive) > (SAME if whole else NEAR)
        return best(alive, np.where(near, alive.score, -np.inf)) if near.any() else None

    stages = len(cascade.stage_sizes)
    if (accepted := best_after(stages)) is not None:
        return accepted, True
    survived = bisect_left(range(1, stages), True, key=lambda count: best_after(count) is None)
    if survived and (longest := best_after(survived)) is not None:
        return longest, False
    every = _every_window(levels)
    nearest = best(every, fit(every))
    alone = levels[nearest.level[0]]._replace(
        left=int(nearest.x[0]), top=int(nearest.y[0]), columns=1, rows=1
    )
    return nearest, len(scan(cascade, [alone], threads=1).score) > 0


def _every_window(levels: list[Level]) -> Windows:
    parts = []
    for number, level in enumerate(levels):
        y, x = level.stride * np.indices((level.rows, level.columns)).reshape(2, -1)
        parts.append([np.full(len(x), number), level.left + x, level.top + y, np.zeros_like(x)])
    return Windows(*np.concatenate(parts, axis=1))
