"""The picture of an `Explanation`."""

import textwrap

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from facelib.explanation import Explanation, Question
from facelib.features.describing import describe
from facelib.plots.style import DIVERGING, GREY, NEGATIVE, POSITIVE, STYLE, WIDTH
from facelib.plots.windows import draw_pixels, draw_signs

FEATURES_SHOWN = 4


def plot_explanation(explanation: Explanation) -> Figure:
    """The window and its evidence, the score tree by tree, and the first features read."""
    with plt.style.context(STYLE):
        verdict = textwrap.fill(explanation.verdict, 72)
        figure = Figure(figsize=(WIDTH, 7.2 if explanation.steps else 3))
        figure.suptitle(verdict, fontsize=11, x=0.02, ha="left")
        if not explanation.steps:
            draw_pixels(figure.subplots(), explanation.pixels, interpolation="nearest")
            return figure
        rows = figure.add_gridspec(3, height_ratios=[2, 2.5, 2.1])
        top, middle, bottom = (figure.add_subfigure(rows[row]) for row in range(3))
        left, right = top.subplots(1, 2)
        draw_pixels(left, explanation.pixels, "The window", interpolation="nearest")
        draw_evidence(right, explanation)
        draw_trace(middle.subplots(), explanation)
        bottom.suptitle("The first features read: white against black", fontsize=11)
        panels = bottom.subplots(1, FEATURES_SHOWN)
        for axes in panels:
            axes.set_axis_off()
        for axes, question in zip(panels, explanation.questions, strict=False):
            draw_question(axes, explanation, question)
    return figure


def draw_evidence(axes: Axes, explanation: Explanation) -> None:
    evidence = explanation.evidence
    reach = max(np.abs(evidence).max(), 1e-9)
    draw_pixels(axes, evidence, cmap=DIVERGING, vmin=-reach, vmax=reach, interpolation="nearest")
    draw_pixels(axes, explanation.pixels, "For (blue), against (red)", alpha=0.3, interpolation="nearest")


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
