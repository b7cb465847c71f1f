"""The curves of `facelib.evaluation`."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from facelib.evaluation import Curve
from facelib.plots.style import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, STYLE, WIDTH


def plot_curves(curves: Mapping[str, Curve], thing: str = "Objects") -> Figure:
    """The share found against the false positives, and precision against recall, for each named curve."""
    with plt.style.context(STYLE):
        figure = Figure(figsize=(WIDTH, 6.4))
        above, below = figure.subplots(2)
        for axes in above, below:
            axes.set_prop_cycle(color=[BLUE, SKY, GREEN, ORANGE, PURPLE, GREY])  # Red means a non-face.
        most = max(10, *(int(curve.false[-1]) for curve in curves.values()))
        for name, curve in curves.items():
            # A name is a user's text, where a dollar sign must not start a formula.
            label = " " + name.replace("$", r"\$")
            above.plot([*curve.false, most], [*curve.recall, curve.recall[-1]], label=label, clip_on=False)
            below.plot(curve.recall, curve.precision, clip_on=False)
        above.set_xscale("symlog", linthresh=1, linscale=0.3)
        above.set(xlabel="False positives", ylabel=f"{thing} found", xlim=(0, most), ylim=(0, 1))
        below.set(xlabel=f"Recall: {thing.lower()} found", ylabel="Precision", xlim=(0, 1), ylim=(0, 1))
        above.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        for axis in above.yaxis, below.xaxis, below.yaxis:
            axis.set_major_formatter(PercentFormatter(1))
        above.legend(loc="lower right")
        above.grid()
        below.grid()
    return figure
