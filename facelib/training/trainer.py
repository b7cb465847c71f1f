"""`train_cascade`: from examples to a model, round by round, with checkpoints."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from facelib.cascade import Cascade, joined
from facelib.errors import DataError, ModelError, SettingError
from facelib.features.planes import Size
from facelib.files import PathLike
from facelib.formats.cascades import load_cascade, save_cascade
from facelib.formats.labels import LabelledPhoto
from facelib.training.inputs import Images, TrainingSet, gather
from facelib.training.looks import train_look
from facelib.training.mining import FEWEST_NEGATIVES, mine, views
from facelib.training.report import Report, assess
from facelib.training.rounds import accept_all, new_stages
from facelib.training.schedule import Schedule, check_window, default_schedule

_CHECKPOINT = "checkpoint"


class TrainingResult(NamedTuple):
    model: Cascade
    report: Report


def train_cascade(
    positives: Images | Sequence[LabelledPhoto],
    backgrounds: Images | None = None,
    window: Size = (24, 24),
    seed: int = 0,
    **options: Any,
) -> Cascade:
    """Train a detector for a rigid object. It takes the arguments of `train`, and returns the model alone."""
    return train(positives, backgrounds, window, seed, **options).model


def train(
    positives: Images | Sequence[LabelledPhoto],
    backgrounds: Images | None = None,
    window: Size = (24, 24),
    seed: int = 0,
    *,
    family: str | None = None,
    for_opencv: bool = False,
    mirror: bool = True,
    effort: float = 1.0,
    categories: Sequence[str] = (),
    checkpoint: PathLike | None = None,
    progress: bool = True,
    threads: int | None = None,
) -> TrainingResult:
    """Train a detector for a rigid object, and report on it.

    Args:
        positives: crops of the object, as a folder, an array or a list; or photos with boxes, as a COCO,
            VOC or YOLO file or folder.
        backgrounds: photos without the object, as a folder, an array or a list. Photos with boxes also
            serve as backgrounds, away from their boxes.
        window: the (width, height) at which the object is learned, and the smallest at which it is found.
        seed: the same inputs and seed give the same model, on any number of threads.
        family: "channels" (the default) or "haar".
        for_opencv: keep to what OpenCV can run, so that the model can be saved as XML.
        mirror: whether the object's mirror image is the object too.
        effort: scales the number of samples, and so the time, from 0.01 to 4.
        categories: which kinds of object to take from labels that hold several.
        checkpoint: a file that is saved after each round. The same call resumes from it.
        progress: whether to show a bar on standard error.
        threads: the default is one for each core.
    """
    check_window(window)
    if not isinstance(seed, Integral) or seed < 0:
        raise SettingError(f"seed must be a whole number of at least 0, not {seed!r}")
    default_schedule(window, 1, family, for_opencv, mirror, effort)  # refuses before any photo is read
    data = gather(positives, backgrounds, window, categories, threads)
    schedule = default_schedule(window, len(data.positives.sources), family, for_opencv, mirror, effort)
    return fit(data, schedule, seed, checkpoint, progress, threads)


def fit(
    data: TrainingSet,
    schedule: Schedule,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    progress: bool = True,
    threads: int | None = None,
) -> TrainingResult:
    """Train by a schedule of your own, as the shipped models' recipes do."""
    learning, aside = data.split(np.random.default_rng(seed))
    run = (
        hashlib.sha256(repr((data.digest(), schedule, int(seed))).encode()).hexdigest() if checkpoint else ""
    )
    cascade = _resumed(checkpoint, run)
    total = sum(plan.stages * plan.trees for plan in schedule.rounds)
    done = len(cascade.tree_sizes) if cascade else 0
    with tqdm(
        total=total, initial=done, unit="tree", desc="Training", disable=not progress, mininterval=1
    ) as bar:
        for cascade in _grow(cascade, learning, aside, schedule, seed, threads, bar):  # noqa: B020
            if checkpoint:
                save_cascade(replace(cascade, description=f"{_CHECKPOINT} {run}"), checkpoint)
        if cascade is None:
            raise DataError("the backgrounds hold no window to learn from: they are blank, or all labelled")
        cascade = replace(cascade, two_sided=schedule.two_sided)
        if plan := schedule.second_look:
            bar.set_description("Second look")
            rng = np.random.default_rng([seed, 3])
            cascade = replace(cascade, second_look=train_look(cascade, learning, plan, rng, threads))
        bar.set_description("Assessing")
        report = assess(cascade, learning, aside, schedule, data.too_small, threads)
    return TrainingResult(replace(cascade, min_score=report.min_score, description=""), report)


def _grow(
    cascade: Cascade | None,
    learning: TrainingSet,
    aside: TrainingSet,
    schedule: Schedule,
    seed: int,
    threads: int | None,
    bar: Any,
) -> Iterator[Cascade]:
    """Yield the cascade after each round that it still lacks.

    A round depends only on the cascade so far and on its own seed, so a resumed run ends in the same model.
    """
    family, stages = accept_all(schedule).kind, 0
    drawing, jitter = (schedule.window, family.MARGIN), schedule.jitter
    # Thresholds low enough for nearly every roughened copy would slow the scan, so the judges are clean.
    judges = aside.positives.draw(
        schedule.positives // 5, *drawing, replace(jitter, rough=0), np.random.default_rng([seed, 1]), threads
    )
    for number, plan in enumerate(schedule.rounds):
        stages += plan.stages
        if cascade and len(cascade.stage_sizes) >= stages:
            continue
        rng, so_far = np.random.default_rng([seed, 2, number]), cascade or accept_all(schedule)
        bar.set_description("Mining")
        seen = list(views(learning.backgrounds, plan.pixels, rng))
        negatives = mine(so_far, seen, schedule.negatives, schedule.hardness, threads)
        if len(negatives.patches) < (FEWEST_NEGATIVES if cascade else 1):
            return
        bar.set_description("Boosting")
        positives = learning.positives.draw(schedule.positives, *drawing, jitter, rng, threads)
        added = list(
            new_stages(so_far, positives, negatives, judges, plan, schedule, rng, threads, bar.update)
        )
        cascade = joined([cascade, *added] if cascade else added)
        yield cascade


def _resumed(checkpoint: PathLike | None, run: str) -> Cascade | None:
    """The saved cascade, if there is one. Any other run's work is refused, so that it is not lost."""
    if not checkpoint or not Path(checkpoint).exists():
        return None
    saved = load_cascade(Path(checkpoint))
    if not saved.description.startswith(_CHECKPOINT):
        raise ModelError(f"{checkpoint}: it is a model, not a checkpoint, and would be overwritten")
    if saved.description != f"{_CHECKPOINT} {run}":
        raise ModelError(
            f"{checkpoint}: it is from other photos or settings: repeat those, or delete it to start anew"
        )
    return saved
