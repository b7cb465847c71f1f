"""A second look at each box that a scan proposes, as frozen arrays, and the plain definition of its score.

Trees read a few values each, which suits a million windows. A dozen boxes can afford to read them all: each
is set straight by linear regression, then judged by a network with one hidden layer of templates.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from facelib.errors import ModelError
from facelib.features import channels
from facelib.features.planes import Array

POOL = 2  # cells each way in one value
MOVES = ("right", "down", "log size", "roll", "side")
LARGEST_MOVE = 0.5  # of the first four, in box widths, log units and radians
MAX_STEPS, MAX_TEMPLATES = 8, 1024


class View(NamedTuple):
    """A square about a box's centre, `span` times as wide, drawn at `pixels` each way plus the margin."""

    pixels: int
    span: float

    @property
    def shape(self) -> tuple[int, int, int]:
        """Its values as (channels, rows, columns)."""
        side = self.pixels // (POOL * channels.CELL)
        return channels.CHANNELS, side, side


CLOSE, WIDE = View(32, 1.0), View(24, 1.7)  # the face itself, and the head around it
CLOSE_VALUES, WIDE_VALUES = (int(np.prod(view.shape)) for view in (CLOSE, WIDE))
VALUES = CLOSE_VALUES + WIDE_VALUES


@dataclass(frozen=True, eq=False, repr=False)
class SecondLook:
    """The weights of a second look. In `steps`, `templates` and `votes`, a row's last entry is its offset."""

    steps: Array  #: (steps, 5, 641): from the close view's values to the five `MOVES`
    typical: Array  #: (1000,): the mean of each value, which the templates measure from
    templates: Array  #: (templates, 1001)
    votes: Array  #: (templates + 1,): what each template's response counts for
    trust: float  #: the weight on the logarithm of the scan's own score
    least: float  #: a box that the scan scores lower is dropped unseen

    def __post_init__(self) -> None:
        steps, count = np.shape(self.steps)[:1], np.size(self.votes) - 1
        shapes = {
            "steps": (*steps, len(MOVES), CLOSE_VALUES + 1),
            "typical": (VALUES,),
            "templates": (count, VALUES + 1),
            "votes": (count + 1,),
            "trust": (),
            "least": (),
        }
        for name, shape in shapes.items():
            array = np.array(getattr(self, name), np.float32, order="C")
            if array.shape != shape or not np.all(np.abs(array) < 1e6):
                raise ModelError(f"not a usable second look: its {name!r} has the wrong shape or range")
            array.flags.writeable = False
            object.__setattr__(self, name, array if shape else float(getattr(self, name)))
        if len(self.steps) > MAX_STEPS or count > MAX_TEMPLATES:
            raise ModelError(f"a second look is limited to {MAX_STEPS} steps and {MAX_TEMPLATES} templates")

    def __reduce__(self) -> tuple[Any, ...]:
        return SecondLook, tuple(vars(self).values())  # A copy is frozen too.

    def __repr__(self) -> str:
        return f"<second look: {len(self.steps)} steps, {len(self.templates)} templates>"


def view_values(patch: Array) -> Array:
    """The values of a view, given with its margin: the square root of each channel in each 4×4 pixels."""
    edge = channels.MARGIN // channels.CELL
    pooled = channels.channel_images(patch)[channels.CHANNELS : 2 * channels.CHANNELS]
    return np.sqrt(pooled[:, edge:-edge:POOL, edge:-edge:POOL].ravel(), dtype=np.float32)


def responses(look: SecondLook, values: Array) -> Array:
    """How well each template matches the close and the wide view's values, or 0 if it does not."""
    return np.maximum(0, look.templates @ np.append(values - look.typical, 1))


def verdict(look: SecondLook, values: Array) -> float:
    """The log-odds of a face by these values alone. The kernel is tested against this."""
    return float(look.votes @ np.append(responses(look, values), 1))


def final_scores(look: SecondLook, verdicts: Array, scan_scores: Array) -> Array:
    """The two opinions added up, and bent near 0 so that a score is always positive."""
    return np.logaddexp(0, verdicts + look.trust * np.log(scan_scores))
