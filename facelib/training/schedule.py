"""What a training run does, round by round."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from facelib.cascade import MAX_WINDOW
from facelib.checks import require_count
from facelib.errors import SettingError
from facelib.features.planes import Size
from facelib.formats.xml_reader import MIN_CONTRAST
from facelib.second_look import MAX_STEPS, MAX_TEMPLATES
from facelib.training.jitter import Jitter


class Round(NamedTuple):
    """Mine negatives and draw positives afresh, then add stages to the cascade."""

    stages: int
    trees: int  #: in each stage
    depth: int
    pixels: float  #: of background to search


@dataclass(frozen=True)
class LookSchedule:
    """How a second look is trained."""

    jitter: Jitter = field(default_factory=Jitter)
    stages: int = 20  #: of the cascade, that propose the boxes to learn from
    sheets: int = 3000  #: of 144 positives each
    sizes: tuple[float, float] = (0.8, 2.2)  #: the range of their widths, in windows
    rough: float = 0.6  #: the share of sheets that is roughened; for backgrounds it is half that
    pixels: float = 3.5e9  #: of background to search
    steps: int = 2
    templates: int = 96
    passes: int = 8  #: over all the boxes
    decay: float = 0.04  #: the penalty on squared weights
    dropout: float = 0.2  #: the share of values hidden from each pass
    trust: float = 2.5  #: as in `SecondLook`
    least: float = 1.5  #: as in `SecondLook`

    def __post_init__(self) -> None:
        for name in "stages", "sheets", "templates", "passes":
            require_count(name, getattr(self, name))
        if self.steps > MAX_STEPS or self.templates > MAX_TEMPLATES:
            raise SettingError(f"a second look is limited to {MAX_STEPS} steps and {MAX_TEMPLATES} templates")


@dataclass(frozen=True)
class Schedule:
    """Every setting of a training run."""

    rounds: tuple[Round, ...]
    family: str = "channels"
    window: Size = (24, 24)
    jitter: Jitter = field(default_factory=Jitter)
    positives: int = 100_000  #: copies drawn in each round
    negatives: int = 100_000  #: windows mined in each round
    batch: int = 24_000  #: windows drawn by weight for each tree
    candidates: int = 600  #: random features tried by each tree
    min_leaf: int = 16  #: the fewest windows of a batch in a leaf
    rate: float = 0.3  #: the factor on each tree
    hardness: float = 1.0  #: a round starts with weights exp(∓hardness × score); below 1 it forgives outliers
    miss_rate: float = 0.01  #: the share of set-aside positives that lie below each stage's threshold
    min_contrast: float = 1.0  #: Haar only: the standard deviation at or below which a window is not read
    scale_factor: float = 1.2
    two_sided: bool = False  #: learn positives that all face one way, and detect with the mirror image too
    slack: float = 0.0  #: lowers each threshold t by slack × (1 + abs(t) / 4)
    false_rate: float = 0.1  #: false boxes for each megapixel of set-aside background, at the default score
    second_look: LookSchedule | None = None  #: for a square window

    def __post_init__(self) -> None:
        if self.second_look and self.window[0] != self.window[1]:
            raise SettingError(f"a second look needs a square window, not {self.window}")


SMALLEST_SIDE, LARGEST_AREA = 8, 64 * 64

_ROUNDS = (
    Round(2, 4, 2, 1e7),
    Round(4, 4, 2, 2e7),
    Round(5, 8, 2, 5e7),
    Round(4, 8, 4, 1e8),
    Round(4, 16, 4, 2e8),
    Round(6, 16, 4, 3e8),
    Round(8, 16, 4, 5e8),
    Round(8, 16, 4, 5e8),
)
# OpenCV adds up all earlier trees again in each stage, so the stages are few, and each doubles the trees.
OPENCV_ROUNDS = (
    Round(2, 4, 2, 1e7),
    Round(1, 8, 2, 2e7),
    Round(1, 16, 2, 5e7),
    Round(1, 32, 3, 5e7),
    Round(1, 64, 4, 1e8),
    Round(1, 128, 4, 2e8),
    Round(1, 256, 4, 5e8),
)


def check_window(window: Size) -> None:
    whole = np.shape(window) == (2,) and all(isinstance(side, Integral) for side in window)
    if (
        not whole
        or min(window) < SMALLEST_SIDE
        or max(window) > MAX_WINDOW
        or window[0] * window[1] > LARGEST_AREA
    ):
        raise SettingError(
            f"the window must be (width, height), each {SMALLEST_SIDE} to {MAX_WINDOW} and at most "
            f"{LARGEST_AREA:,} pixels in all, not {window}. A small window finds large objects too"
        )


def default_schedule(
    window: Size,
    sources: int,
    family: str | None = None,
    for_opencv: bool = False,
    mirror: bool = True,
    effort: float = 1.0,
) -> Schedule:
    """Settings that need no tuning, scaled to the window and to the number of positives."""
    allowed = ("haar",) if for_opencv else ("channels", "haar")
    if family not in (None, *allowed):
        raise SettingError(
            f"family must be {' or '.join(allowed)}{' for OpenCV' * for_opencv}, not {family!r}"
        )
    if not isinstance(effort, Real) or not 0.01 <= effort <= 4:
        raise SettingError(f"effort must be from 0.01 to 4, not {effort!r}")
    # A large window gets fewer samples, which keeps their planes within about 1.5 GB.
    count = round(effort * min(np.clip(40 * sources, 20_000, 100_000), 1e8 / (window[0] * window[1])))
    rounds = OPENCV_ROUNDS if for_opencv else _ROUNDS
    return Schedule(
        rounds=tuple(plan._replace(pixels=plan.pixels * effort) for plan in rounds),
        family=family or allowed[0],
        window=(int(window[0]), int(window[1])),
        jitter=Jitter(mirror=mirror),
        positives=count,
        negatives=count,
        batch=max(200, count // 4),
        candidates=round(600 * min(1, effort) ** 0.5),
        # The fewer are set aside, the less they show of the worst case.
        slack=min(2.0, 5 / max(1, sources // 10) ** 0.5),
        min_contrast=MIN_CONTRAST if for_opencv else 1.0,
        scale_factor=1.15,
    )
