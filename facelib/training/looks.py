"""Training a second look, on the boxes that the finished scan proposes in positives and in backgrounds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from facelib.cascade import Cascade
from facelib.compiled import thread_map
from facelib.errors import DataError
from facelib.features.planes import Array
from facelib.scanning.detection import detection_levels, proposals
from facelib.scanning.looking import boxes_of, look_again, poses_of
from facelib.scanning.scanner import scan
from facelib.second_look import CLOSE_VALUES, MOVES, VALUES, SecondLook
from facelib.training.inputs import TrainingSet
from facelib.training.jitter import Positives
from facelib.training.mining import View, views
from facelib.training.roughening import roughened
from facelib.training.schedule import LookSchedule
from facelib.training.sheets import contact_sheet

NEAR, ALIKE = 0.3, 1.5  # a proposal stands for a face within this many widths, and this ratio of size
RIDGE = 600
_CHUNK = 16_384


class Sightings(NamedTuple):
    """A sheet's halvings, the best proposal for each face found on it, and those faces' true poses."""

    halvings: list[Array]
    poses: Array
    truths: Array


def train_look(
    cascade: Cascade,
    data: TrainingSet,
    plan: LookSchedule,
    rng: np.random.Generator,
    threads: int | None,
) -> SecondLook:
    """Learn the steps one after another, and then to tell the straightened positives from the negatives."""
    # Cut short, the scan makes more mistakes to learn from.
    lenient = cascade.first_stages(plan.stages)
    no_steps = np.empty((0, len(MOVES), CLOSE_VALUES + 1))
    look = SecondLook(
        no_steps, np.zeros(VALUES), np.empty((0, VALUES + 1)), np.zeros(1), plan.trust, plan.least
    )

    def sighted(own: np.random.Generator) -> Sightings:
        return _sightings(lenient, data.positives, plan, own)

    # Sums would otherwise depend on the number of cores.
    with threadpool_limits(1):
        sheets = thread_map(sighted, rng.spawn(1 + plan.sheets // 6), threads)
        for _ in range(plan.steps):
            look = replace(look, steps=np.append(look.steps, [_next_step(look, sheets, threads)], axis=0))
        del sheets
        positives = thread_map(
            lambda own: look_again(look, *sighted(own)[:2], 1).values, rng.spawn(plan.sheets), threads
        )
        seen = views(data.backgrounds, plan.pixels, rng)
        negatives = thread_map(lambda view: _false_values(lenient, look, view, plan.rough), seen, threads)
        labels = np.repeat([1, 0], [sum(map(len, part)) for part in (positives, negatives)])
        if labels.all():
            raise DataError("the scan finds nothing in the backgrounds for a second look to learn from")
        return _with_templates(look, np.concatenate(positives + negatives), labels, plan, rng)


def _proposed(
    cascade: Cascade, grey: Array, least: float, scale: float = 1
) -> tuple[list[Array], Array, Array]:
    levels = detection_levels(grey, cascade, scale * cascade.window[0])
    boxes, scores = proposals(cascade, levels, scan(cascade, levels, threads=1), grey.shape, least)
    return levels.halvings, poses_of(boxes), scores


def _sightings(
    cascade: Cascade, positives: Positives, plan: LookSchedule, rng: np.random.Generator
) -> Sightings:
    width = round(cascade.window[0] * np.exp(rng.uniform(*np.log(plan.sizes))))
    sheet, truths = contact_sheet(positives, width, plan.jitter, rng)
    if cascade.two_sided and rng.random() < 0.5:
        sheet, truths = sheet[:, ::-1].copy(), truths * (-1, 1, 1, -1, -1) + (sheet.shape[1], 0, 0, 0, 0)
    halvings, poses, scores = _proposed(
        cascade, roughened(sheet, rng) if rng.random() < plan.rough else sheet, plan.least
    )
    away = np.linalg.norm(poses[:, None, :2] - truths[:, :2], axis=2) / truths[:, 2]
    fitting = (away < NEAR) & (np.abs(np.log(poses[:, None, 2] / truths[:, 2])) < np.log(ALIKE))
    found = fitting.any(axis=0)
    best = (fitting * scores[:, None]).argmax(axis=0)[found] if found.any() else []
    return Sightings(halvings, poses[best], truths[found])


def moves_between(poses: Array, truths: Array) -> Array:
    """The `MOVES` that would take each pose to its truth, as seen in its own close view."""
    shift = (truths[:, :2] - poses[:, :2]) @ (1, 1j) * np.exp(-1j * poses[:, 3]) / poses[:, 2]
    growth, roll, side = np.log(truths[:, 2] / poses[:, 2]), truths[:, 3] - poses[:, 3], poses[:, 4]
    return np.column_stack([shift.real * side, shift.imag, growth, roll * side, truths[:, 4] * side])


def _next_step(look: SecondLook, sheets: Sequence[Sightings], threads: int | None) -> Array:
    from sklearn.linear_model import Ridge

    looks = thread_map(lambda sheet: look_again(look, sheet.halvings, sheet.poses, 1), sheets, threads)
    values = np.concatenate([each.values[:, :CLOSE_VALUES] for each in looks])
    if len(values) == 0:
        raise DataError("the scan finds none of the positives for a second look to learn from")
    moves = [moves_between(each.poses, sheet.truths) for each, sheet in zip(looks, sheets, strict=True)]
    fitted = Ridge(RIDGE, copy_X=False).fit(np.sqrt(values, dtype=float), np.concatenate(moves))
    return np.column_stack([fitted.coef_, fitted.intercept_])


def _false_values(cascade: Cascade, look: SecondLook, view: View, rough: float) -> Array:
    grey, rng = view.pixels(), np.random.default_rng(view.seed)
    if rng.random() < 0.25:  # A photo's negative is one more background.
        grey = 255 - grey
    if rng.random() < rough / 2:
        grey = roughened(grey, rng)
    # Enlarged, a background is as soft as a small face, so that blur alone does not pass for one.
    scale = view.scale * (0.6 if rng.random() < 0.15 else 1)
    halvings, poses, _ = _proposed(cascade, grey, look.least, scale)
    looks = look_again(look, halvings, poses[view.clear(boxes_of(poses))], threads=1)
    return looks.values[view.clear(boxes_of(looks.poses))]  # A step may carry a box onto a real face.


def _with_templates(
    look: SecondLook, values: Array, labels: Array, plan: LookSchedule, rng: np.random.Generator
) -> SecondLook:
    """Fit the network with some values hidden each time, and keep the mean of its last passes' weights."""
    from sklearn.neural_network import MLPClassifier

    sample = np.sqrt(values[:: 1 + len(values) // _CHUNK], dtype=np.float32)
    typical = sample.mean(axis=0)
    spread, kept = 1.5 * (sample - typical).std(), []
    network = MLPClassifier(
        (plan.templates,), alpha=plan.decay, shuffle=False, random_state=int(rng.integers(2**31))
    )
    for number in range(plan.passes):
        for rows in np.array_split(rng.permutation(len(values)), 1 + len(values) // _CHUNK):
            inputs = np.sqrt(values[rows], dtype=np.float32) - typical
            inputs *= rng.integers(256, size=inputs.shape, dtype=np.uint8) >= 256 * plan.dropout
            inputs /= spread * (1 - plan.dropout)
            network.set_params(batch_size=min(256, len(rows))).partial_fit(
                inputs, labels[rows], classes=[0, 1]
            )
            if number >= plan.passes // 2:
                kept.append([each.copy() for each in network.coefs_ + network.intercepts_])
    templates, votes, offsets, offset = (np.mean(each, axis=0) for each in zip(*kept, strict=True))
    return replace(
        look,
        typical=typical,
        templates=np.column_stack([templates.T / spread, offsets]),
        votes=np.append(votes, offset),
    )
