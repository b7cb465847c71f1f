"""The picture of an `Explanation`."""

import textwrap

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from facelib.explanation import Explanation, Question
from facelib.features.channels import MARGIN
from facelib.features.describing import describe
from facelib.features.planes import Array
from facelib.plots.style import DIVERGING, GREY, NEGATIVE, POSITIVE, STYLE, WIDTH
from facelib.plots.windows import draw_pixels, draw_signs
from facelib.scanning.reviewing import Review

FEATURES_SHOWN = 4


def plot_explanation(explanation: Explanation) -> Figure:
    """The window and its evidence, the score tree by tree, the first features read, and any second look."""
    with plt.style.context(STYLE):
        verdict = "\n".join(textwrap.fill(part, 72) for part in explanation.verdict.splitlines())
        review = explanation.review if explanation.review and explanation.review.views else None
        figure = Figure(figsize=(WIDTH, 3 if not explanation.steps else 10 if review else 7.2))
        figure.suptitle(verdict, fontsize=11, x=0.02, ha="left")
        if not explanation.steps:
            draw_pixels(figure.subplots(), explanation.pixels, interpolation="nearest")
            return figure
        heights = [2, 2.5, 2.1, 2.4] if review else [2, 2.5, 2.1]
        rows = figure.add_gridspec(len(heights), height_ratios=heights)
        top, middle, bottom = (figure.add_subfigure(rows[row]) for row in range(3))
        left, right = top.subplots(1, 2)
        draw_pixels(left, explanation.pixels, "The window", interpolation="nearest")
        draw_evidence(right, explanation.evidence, explanation.pixels, "For (blue), against (red)")
        draw_trace(middle.subplots(), explanation)
        bottom.suptitle("The first features read: white against black", fontsize=11)
        panels = bottom.subplots(1, FEATURES_SHOWN)
        for axes in panels:
            axes.set_axis_off()
        for axes, question in zip(panels, explanation.questions, strict=False):
            draw_question(axes, explanation, question)
        if review:
            draw_review(figure.add_subfigure(rows[3]), review)
    return figure


def draw_evidence(axes: Axes, evidence: Array, pixels: Array, title: str, reach: float = 0) -> None:
    """Evidence under its pixels, in full colour at ±`reach` or at its own largest size."""
    reach, cell = max(reach, np.abs(evidence).max(), 1e-9), len(pixels) // len(evidence)
    spread = evidence.repeat(cell, axis=0).repeat(cell, axis=1)
    draw_pixels(axes, spread, cmap=DIVERGING, vmin=-reach, vmax=reach, interpolation="nearest")
    draw_pixels(axes, pixels, title, alpha=0.3, interpolation="nearest")


def draw_review(figure: Figure | SubFigure, review: Review) -> None:
    """The second look's two views, each beside its evidence, on one scale of colour."""
    *maps, offset = review.evidence
    reach = max(np.abs(each).max() for each in maps)
    title = f"The second look's verdict starts from {offset:+.1f} and ends at {review.verdict:+.1f}"
    figure.suptitle(title.replace("-", "−"), fontsize=11)
    pairs = figure.subplots(1, 4).reshape(2, 2)
    for (left, right), name, view, evidence in zip(pairs, ("Close", "Wide"), review.views, maps, strict=True):
        pixels = view[MARGIN:-MARGIN, MARGIN:-MARGIN]
        draw_pixels(left, pixels, f"{name} view", interpolation="nearest")
        draw_evidence(right, evidence, pixels, f"adds {evidence.sum():+.1f}".replace("-", "−"), reach)


def draw_trace(axes: Axes, explanation: Explanation) -> None:
    """The score after each tree, and the threshold at the end of each stage that the window reached."""
    cascade, steps = explanation.cascade, explanation.steps
    reached = steps[-1].stage + 1
    ends, limits = cascade.stage_starts[1 : reached + 1], cascade.stage_thresholds[:reached]
    scores = np.array([0, *(step.score for step in steps)])
    if cascade.soft:
        axes.plot(scores, color=POSITIVE, label="score")
    else:
        for start, end in zip(cascade.stage_starts, ends, strict=False):
            run = [0, *scores[start + 1 : end + 1]]
            axes.plot(range(start, end + 1), run, color=POSITIVE, label=None if start else "score")
    # A stage that rejects nothing has a threshold far off any chart.
    axes.plot(ends, np.where(limits > -1e6, limits, np.nan), "_", color=GREY, mew=2, ms=8, label="needed")
    if not explanation.accepted:
        axes.plot(len(steps), scores[-1], "X", color=NEGATIVE, ms=10, label="rejected")
    axes.set(xlabel="Trees read", ylabel="Score")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 0.97), borderaxespad=0)


def draw_question(axes: Axes, explanation: Explanation, question: Question) -> None:
    cascade = explanation.cascade
    name, _, signs = describe(cascade.family, question.feature, cascade.window)
    draw_signs(axes, signs, explanation.pixels)
    axes.set_title(f"{name}\n{question.answer}", fontsize=10)
