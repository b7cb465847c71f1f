"""How a trained model does on the data that was set aside, and which examples deserve a second look."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from facelib.cascade import Cascade
from facelib.compiled import thread_map
from facelib.errors import printable
from facelib.features.planes import Array
from facelib.matching import box_overlap, shapes
from facelib.scanning.detection import clipped, detection_levels, merged_boxes
from facelib.scanning.kernels import table_scores
from facelib.scanning.scanner import scan
from facelib.training.inputs import TrainingSet
from facelib.training.jitter import CONTEXT, DETAIL, STILL, Positives, jittered
from facelib.training.mining import Background, View
from facelib.training.poster import poster
from facelib.training.rounds import table_of
from facelib.training.schedule import Schedule

SHOWN = 12
MOST_SEARCHED = 250_000_000  # pixels of the learning backgrounds, for the hardest negatives
MOST_CHECKED = 2000  # set-aside positives, each run through the whole detector


class Example(NamedTuple):
    name: str
    score: float
    pixels: Array


class Report(NamedTuple):
    """What training ends with. It prints as text, and shows its picture in Jupyter."""

    summary: str
    min_score: float
    found_scores: Array  #: of each set-aside positive under `detect`; 0 if it was missed
    false_scores: Array  #: of each box in the set-aside backgrounds, best first
    megapixels: float  #: of those backgrounds
    hardest_negatives: list[Example]
    doubtful_positives: list[Example]  #: with the sum of all trees as their score

    def curve(self) -> tuple[Array, Array]:
        """False boxes for each megapixel, and the share of positives found, as the threshold falls."""
        thresholds = np.append(self.false_scores, 0)
        missed = np.searchsorted(np.sort(self.found_scores), thresholds, side="right")
        return np.arange(len(thresholds)) / self.megapixels, 1 - missed / len(self.found_scores)

    def picture(self) -> Image.Image:
        """The curve, the hardest negatives and the doubtful positives."""
        rows = {
            "Hardest negatives": self.hardest_negatives,
            "Lowest-scoring positives, which may be mislabelled": self.doubtful_positives,
        }
        return poster(*self.curve(), {title: [each.pixels for each in row] for title, row in rows.items()})

    def __repr__(self) -> str:
        found, false = (
            np.mean(self.found_scores >= self.min_score),
            np.sum(self.false_scores >= self.min_score),
        )
        lines = [
            self.summary,
            f"At its default score of {self.min_score:.1f} it finds {found:.1%} "
            f"of {len(self.found_scores):,} set-aside positives,",
            f"with {false:,} false boxes in {self.megapixels:,.2f} megapixels of set-aside backgrounds.",
            "Hardest negatives (is the object in them?):",
            *(
                [f"  {each.score:6.1f}  {printable(each.name)}" for each in self.hardest_negatives[:5]]
                or ["  none"]
            ),
            "Lowest-scoring positives, by one window's trees alone (are they mislabelled?):",
            *(f"  {each.score:6.1f}  {printable(each.name)}" for each in self.doubtful_positives[:5]),
        ]
        return "\n".join(lines)

    def _repr_png_(self) -> bytes | None:
        return self.picture()._repr_png_()


def assess(
    cascade: Cascade,
    learning: TrainingSet,
    aside: TrainingSet,
    schedule: Schedule,
    too_small: int,
    threads: int | None,
) -> Report:
    """Run the finished detector on the set-aside data, and choose its default score there."""
    sources = aside.positives.sources
    found = np.array(
        thread_map(
            lambda source: _found_score(cascade, source),
            sources[:: 1 + len(sources) // MOST_CHECKED],
            threads,
        )
    )
    step = 1 + sum(each.pixels.size for each in learning.backgrounds) // MOST_SEARCHED
    photos = {id(each): each for each in aside.backgrounds + learning.backgrounds[::step]}.values()
    boxes = thread_map(lambda each: _false_boxes(cascade, each), photos, threads)
    false = np.sort(np.concatenate([scores for scores, _ in boxes[: len(aside.backgrounds)]]))[::-1]
    megapixels = sum(each.pixels.size for each in aside.backgrounds) / 1e6

    # Few backgrounds say little about rare mistakes, so the score is also kept near the weakest positives.
    allowed = int(schedule.false_rate * megapixels)
    by_backgrounds = false[allowed] + 0.05 if allowed < len(false) else 0
    min_score = round(float(max(by_backgrounds, 0.25 * np.quantile(found, 0.1))), 2)

    hardest = sorted((best for _, best in boxes if best), key=lambda each: -each.score)[:SHOWN]
    doubtful = {
        each.name: each for part in (learning, aside) for each in _doubtful(cascade, part.positives, threads)
    }
    summary = _summary(cascade, learning, aside, schedule, too_small)
    return Report(
        summary,
        min_score,
        found,
        false,
        megapixels,
        hardest,
        sorted(doubtful.values(), key=lambda each: each.score)[:SHOWN],
    )


def _summary(
    cascade: Cascade, learning: TrainingSet, aside: TrainingSet, schedule: Schedule, too_small: int
) -> str:
    positives, backgrounds = len(learning.positives.sources), len(learning.backgrounds)
    lines = [
        f"Trained {repr(cascade)[1:-1]},",
        f"from {positives:,} positives and {backgrounds:,} backgrounds.",
    ]
    if too_small:
        lines.append(f"Skipped {too_small:,} backgrounds smaller than the window.")
    if len(cascade.stage_sizes) < sum(plan.stages for plan in schedule.rounds):
        lines.append("Stopped early: the backgrounds ran out of false positives. More of them would help.")
    if positives == len(aside.positives.sources) or backgrounds == len(aside.backgrounds):
        lines.append(
            "With under ten positives or backgrounds none could be set aside, so the figures flatter."
        )
    return "\n".join(lines)


def _detections(cascade: Cascade, grey: Array, min_size: float | None = None) -> tuple[Array, Array]:
    levels = detection_levels(grey, cascade, min_size)
    return merged_boxes(cascade, levels, scan(cascade, levels, threads=1), grey.shape, threads=1)


def _found_score(cascade: Cascade, source: Array) -> float:
    boxes, scores = _detections(cascade, source, min_size=1.3 * cascade.window[0])
    truth = DETAIL * np.array([[CONTEXT, CONTEXT, *cascade.window]], float)
    return float(scores[box_overlap(shapes(boxes), shapes(truth))[:, 0] > 0.5].max(initial=0))


def _false_boxes(cascade: Cascade, background: Background) -> tuple[Array, Example | None]:
    """The scores of a background's false boxes, and the best of them."""
    view = View(background, background.turns[0])
    grey = view.pixels()
    boxes, scores = _detections(cascade, grey)
    clear = view.clear(boxes)
    if not clear.any():
        return scores[clear], None
    x, y, width, height = clipped(boxes[clear], grey.shape)[0]
    name = f"{background.name} at {x / background.zoom:.0f}, {y / background.zoom:.0f}"
    return scores[clear], Example(name, float(scores[clear][0]), grey[y : y + height, x : x + width].copy())


def _doubtful(cascade: Cascade, positives: Positives, threads: int | None) -> list[Example]:
    def scores_of(picks: Array) -> Array:
        patches = jittered(
            positives.sources, picks, cascade.window, cascade.kind.MARGIN, STILL, np.random.default_rng(0), 1
        )
        return table_scores(cascade, table_of(patches, cascade, 1), 1)

    count, edge = len(positives.sources), DETAIL * CONTEXT
    scores = np.concatenate(
        thread_map(scores_of, np.array_split(np.arange(count), 1 + count // 8192), threads)
    )
    lowest = np.argsort(scores, kind="stable")[:SHOWN]
    return [
        Example(str(positives.names[k]), float(scores[k]), positives.sources[k, edge:-edge, edge:-edge])
        for k in lowest
    ]
