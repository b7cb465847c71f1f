"""How good a detector is: its detections against labels, as a curve over the score threshold."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from facelib.batches import detect_many
from facelib.errors import DataError
from facelib.files import PathLike
from facelib.formats.labels import LabelledPhoto, read_labels
from facelib.matching import IGNORED, Floats, match, mostly_inside, reframed, rule_named, shapes


@dataclass(frozen=True, eq=False)
class Curve:
    """Keeping scores of at least `thresholds[i]` finds `true[i]` of the `objects`, with `false[i]` mistakes.

    The first threshold is infinite, and keeps nothing. For each photo, `detections` holds rows of x, y,
    width, height and score, best first, and `claims` the object that each found: its row in the labels,
    −1 for a false positive, or −2 for one in an ignored region.
    """

    detections: list[Floats]
    claims: list[NDArray[np.int64]]
    objects: int
    rule: str = "boxes"
    thresholds: Floats = field(init=False)
    true: NDArray[np.int64] = field(init=False)
    false: NDArray[np.int64] = field(init=False)

    def __post_init__(self) -> None:
        claims = np.concatenate(self.claims)
        scores = np.concatenate(self.detections)[claims != IGNORED, 4]
        hits = claims[claims != IGNORED] >= 0
        levels, level = np.unique(-scores, return_inverse=True)
        object.__setattr__(self, "thresholds", np.r_[np.inf, -levels])
        for name, counted in (("true", hits), ("false", ~hits)):
            object.__setattr__(
                self, name, np.bincount(level[counted] + 1, minlength=len(levels) + 1).cumsum()
            )

    @cached_property
    def recall(self) -> Floats:
        return self.true / self.objects

    @cached_property
    def precision(self) -> Floats:
        return np.r_[1.0, self.true[1:] / (self.true + self.false)[1:]]

    @property
    def average_precision(self) -> float:
        """The mean, over the objects, of the precision at which each is found; 0 for one never found."""
        return float(np.diff(self.recall) @ self.precision[1:])

    @property
    def equal_error_recall(self) -> float:
        """The recall where it equals precision, which is when as many boxes are kept as there are objects."""
        return float(np.interp(self.objects, self.true + self.false, self.recall))

    def recall_at(self, false_positives: float) -> float:
        """The share of objects found with this many mistakes, interpolated across tied scores."""
        return float(np.interp(false_positives + 1e-9, self.false, self.recall))

    def counts_at(self, min_score: float) -> tuple[int, int]:
        """The true and the false detections that score at least `min_score`."""
        last = np.count_nonzero(self.thresholds >= min_score) - 1
        return int(self.true[last]), int(self.false[last])

    def percent_found(self) -> dict[int, float]:
        """The percentage of objects found, at each number of false positives that the rule quotes."""
        return {budget: round(100 * self.recall_at(budget), 1) for budget in rule_named(self.rule).budgets}

    def __repr__(self) -> str:
        lines = [f"{self.objects:,} objects in {len(self.claims):,} photos, by the {self.rule} rule"]
        lines += [f"{found:5.1f}% found at {n} false positives" for n, found in self.percent_found().items()]
        lines += [f"{self.equal_error_recall:6.1%} found where recall equals precision"]
        return "\n".join([*lines, f"{self.average_precision:6.1%} average precision"])


def as_rows(found: Any) -> Floats:
    """One photo's detections, given as `Faces` or as rows, as x, y, width, height and score, best first."""
    rows = np.array(found, float) if len(found) else np.empty((0, 5))
    if rows.shape[1:] != (5,) or not np.isfinite(rows).all() or (rows[:, 2:4] <= 0).any():
        raise DataError("detections must be finite rows of x, y, width, height and score, with sizes above 0")
    return rows[np.argsort(-rows[:, 4], kind="stable")]


def score_boxes(found: Iterable[Any], labelled: Sequence[LabelledPhoto], rule: str = "boxes") -> Curve:
    """Score any detector: `found` holds, for each labelled photo, rows of x, y, width, height and score."""
    judge, detections = rule_named(rule), [as_rows(rows) for rows in found]
    objects = sum(len(photo.boxes) for photo in labelled)
    if len(detections) != len(labelled):
        raise DataError(f"there are detections for {len(detections)} photos, but labels for {len(labelled)}")
    if not objects:
        raise DataError("the labels hold no object to find")
    true = [shapes(photo.boxes, photo.angles) for photo in labelled]
    boxes = [shapes(rows[:, :4]) for rows in detections]
    claims = []
    for ours, theirs, photo in zip(
        reframed(boxes, true) if judge.reframes else boxes, true, labelled, strict=True
    ):
        claimed = match(judge.fit(ours, theirs))
        claimed[(claimed < 0) & mostly_inside(ours, shapes(photo.ignored))] = IGNORED
        claims.append(claimed)
    return Curve(detections, claims, objects, rule)


def evaluate(
    labelled: PathLike | Sequence[LabelledPhoto],
    *,
    rule: str = "boxes",
    categories: str | Sequence[str] = (),
    progress: bool = False,
    **settings: Any,
) -> Curve:
    """Run a detector over labelled photos, or over those of a label file or folder, and score it.

    `categories` chooses from a label file that holds several kinds of object. `settings`, such as `model`,
    go to `detect_many`. A photo that cannot be read is refused, since leaving it out would change the
    figures. `progress` shows a bar, where standard error is a terminal.
    """
    rule_named(rule)
    photos = read_labels(labelled, categories) if isinstance(labelled, str | os.PathLike) else labelled
    results = detect_many([photo.path for photo in photos], **{"min_score": -np.inf, **settings})
    with tqdm(
        results, total=len(photos), unit=" photos", disable=None if progress else True, leave=False
    ) as bar:
        return score_boxes((result.faces_or_raise() for result in bar), photos, rule)
