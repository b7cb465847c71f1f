"""The cascade of Viola and Jones: each stage is a fresh AdaBoost classifier, grown until it meets two goals.

The book teaches with it. `train_cascade` gives faster and more accurate models.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from facelib.boosting.binning import bin_values
from facelib.boosting.loop import boost
from facelib.boosting.stumps import Stump, binned_stumps
from facelib.cascade import Cascade, joined
from facelib.checks import require_count
from facelib.errors import DataError, SettingError
from facelib.features import masks
from facelib.features.planes import Array, Size
from facelib.features.values import haar_values
from facelib.images import ImageLike, as_grey
from facelib.scanning.scanner import patch_scores
from facelib.training.mining import FEWEST_NEGATIVES, Background, mine, views


@dataclass(frozen=True)
class Goals:
    """What each stage must do to the set-aside windows that reach it."""

    detection: float = 0.995  #: pass at least this share of the faces
    false_positives: float = 0.5  #: and at most this share of the non-faces
    most_stumps: int = 200  #: or stop at this size, having met the first goal alone

    def __post_init__(self) -> None:
        if not (0 < self.detection <= 1 and 0 < self.false_positives < 1):
            raise SettingError("a stage's goals are shares: detection in (0, 1], false_positives in (0, 1)")
        require_count("most_stumps", self.most_stumps)


class Stage(NamedTuple):
    """One step of training."""

    cascade: Cascade  #: all the stages so far
    detection: float  #: the share of the set-aside faces reaching the new stage that pass it
    false_positives: float  #: the same for the set-aside non-faces
    negatives: Array  #: the mined windows that it learned from
    reaching: int  #: how many background windows reach it, of which `negatives` are a sample


def train_stages(
    faces: Array,
    set_aside: Array,
    backgrounds: Sequence[ImageLike],
    goals: Goals | None = None,
    *,
    negatives: int = 4500,
    candidates: int = 2500,
    pixels: float = 2e7,
    seed: int = 0,
) -> Iterator[Stage]:
    """Yield a staged Haar cascade after each new stage, until the backgrounds run out of false positives.

    Args:
        faces: uint8 (count, height, width) windows to learn from.
        set_aside: windows of other faces, on which the thresholds are set.
        backgrounds: photos with no face in them.
        goals: the same for every stage.
        negatives: the windows to mine for each stage. A third are set aside.
        candidates: how many of the basic Haar features, drawn at random, each stage may choose from.
        pixels: how much background to search, counting turned and mirrored views of the photos.
        seed: the same seed gives the same cascade.
    """
    _check(faces, set_aside, backgrounds, negatives, candidates)
    rng, window = np.random.default_rng(seed), (faces.shape[2], faces.shape[1])
    pool, photos = masks.all_features(window), [Background(as_grey(photo)) for photo in backgrounds]
    seen = list(views(photos, pixels, rng))
    stages: list[Cascade] = []
    cascade = stage_of(pool, [Stump(0, 0.0, 1)], [0.0], 0.0, window)  # It accepts every window.
    while len((mined := mine(cascade, seen, negatives, hardness=0)).patches) >= FEWEST_NEGATIVES:
        judging, learning = np.split(rng.permutation(mined.patches), [len(mined.patches) // 3])
        faces, set_aside = (each[patch_scores(cascade, each) > -np.inf] for each in (faces, set_aside))
        if not len(faces) or not len(set_aside):
            raise DataError(
                "no face is left to train on: they are flat, or the stages so far reject them all"
            )
        features = rng.choice(pool, min(candidates, len(pool)), replace=False)
        stage, d, phi = grow_stage(features, faces, learning, set_aside, judging, goals or Goals())
        if phi == 1:
            return
        stages.append(stage)
        cascade = joined(stages)
        yield Stage(cascade, d, phi, learning, mined.passed)
        # The same views under new seeds, or each draw would favour the windows of the last.
        seen = [view._replace(seed=int(rng.integers(2**63))) for view in seen]
    if not stages:
        raise DataError(f"the backgrounds hold fewer than {FEWEST_NEGATIVES} windows that are not flat")


def grow_stage(
    features: Array,
    faces: Array,
    non_faces: Array,
    other_faces: Array,
    other_non_faces: Array,
    goals: Goals,
) -> tuple[Cascade, float, float]:
    """Add stumps until the goals are met on the other windows. Return the stage and its two rates."""
    labels = np.repeat([1, -1], [len(faces), len(non_faces)])
    weights = np.where(labels > 0, 1 / len(faces), 1 / len(non_faces))
    values = haar_values(features, np.concatenate([faces, non_faces]))
    rounds = boost(binned_stumps(*bin_values(values), labels), labels, weights)

    judges = haar_values(features, np.concatenate([other_faces, other_non_faces]))
    scores, stumps, votes = np.zeros(judges.shape[1]), [], []
    for step in islice(rounds, goals.most_stumps):
        stumps.append(step.learner)
        votes.append(round(step.vote * 1024) / 1024)  # so that sums are exact on any machine
        scores += votes[-1] * step.learner.predict(judges)
        face_scores, non_face_scores = np.split(scores, [len(other_faces)])
        threshold = np.quantile(face_scores, 1 - goals.detection, method="lower")
        d, phi = np.mean(face_scores >= threshold), np.mean(non_face_scores >= threshold)
        if phi <= goals.false_positives:
            break
    window = faces.shape[2], faces.shape[1]
    return stage_of(features, stumps, votes, threshold, window), float(d), float(phi)


def stage_of(
    features: Array, stumps: Sequence[Stump], votes: Sequence[float], threshold: float, window: Size
) -> Cascade:
    """A cascade of one stage, which passes a window if its stumps' votes add up to `threshold`."""
    chosen, cuts, polarities = map(np.array, zip(*stumps, strict=True))
    return Cascade(
        "haar",
        window,
        features[chosen],
        thresholds=np.minimum(cuts, 1e30),
        children=np.tile([0, -1], (len(stumps), 1)),
        leaves=np.outer(polarities * np.array(votes), [1, -1]).ravel(),
        tree_sizes=np.ones(len(stumps)),
        stage_sizes=np.array([len(stumps)]),
        stage_thresholds=np.array([threshold]),
        soft=False,
        min_contrast=1.0,
        scale_factor=1.25,
    )


def _check(
    faces: Array, set_aside: Array, backgrounds: Sequence[ImageLike], negatives: int, candidates: int
) -> None:
    for name, windows in ("faces", faces), ("set_aside", set_aside):
        if np.ndim(windows) != 3 or getattr(windows, "dtype", None) != np.uint8 or not len(windows):
            raise DataError(
                f"{name} must be a uint8 array of (count, height, width), with at least one window"
            )
    if faces.shape[1:] != set_aside.shape[1:]:
        raise DataError(f"faces are {faces.shape[1:]}, but those set aside are {set_aside.shape[1:]}")
    if isinstance(backgrounds, str) or not len(backgrounds):
        raise DataError("backgrounds must be a list of at least one photo")
    require_count("negatives", negatives)
    require_count("candidates", candidates)
    if negatives < FEWEST_NEGATIVES:
        raise SettingError(f"negatives must be at least {FEWEST_NEGATIVES}, not {negatives}")
