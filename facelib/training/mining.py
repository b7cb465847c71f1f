"""Hard negatives: background windows that the cascade so far lets through."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from facelib.cascade import Cascade
from facelib.compiled import thread_map
from facelib.features.planes import Array
from facelib.scanning.detection import window_boxes
from facelib.scanning.pyramid import Level, pyramid
from facelib.scanning.scanner import Windows, scan

STEP = 1.4  # between scales: wider than the detector's, since neighbouring scales teach the same thing
MAX_VIEWS = 48  # of one photo in one round
CLEAR = 0.2  # a negative's largest intersection over union with a labelled object
FEWEST_NEGATIVES = 100  # with fewer, there is too little to learn from or to measure
_BATCH = 128
_NO_BOXES = np.empty((0, 4))


class Background(NamedTuple):
    """A grey photo to take negatives from, except at its labelled objects and inside its ignored regions."""

    pixels: Array
    objects: Array = _NO_BOXES
    ignored: Array = _NO_BOXES
    turns: tuple[int, ...] = (0, 0, 1, 2, 3)  #: the quarter turns under which it may be shown
    name: str = ""
    zoom: float = 1.0  #: its size over that of the photo that it came from


class View(NamedTuple):
    """A background as one round sees it: turned, perhaps mirrored, and scanned from its own first scale."""

    background: Background
    turns: int
    mirrored: bool = False
    scale: float = 1.0
    seed: int = 0

    def pixels(self) -> Array:
        turned = np.rot90(self.background.pixels, self.turns)
        return np.ascontiguousarray(turned[:, ::-1] if self.mirrored else turned)

    def levels(self, cascade: Cascade) -> list[Level]:
        return pyramid(self.pixels(), cascade.window, [self.scale * STEP**power for power in range(20)])

    def windows(self, cascade: Cascade) -> tuple[list[Level], Windows]:
        """The view's pyramid, and its false positives."""
        levels = self.levels(cascade)
        found = scan(cascade, levels, threads=1)
        if len(self.background.objects) or len(self.background.ignored):
            clear = self.clear(window_boxes(levels, found, cascade.window, self.shape))
            found = Windows(*(column[clear] for column in found))
        return levels, found

    @property
    def shape(self) -> tuple[int, ...]:
        return self.background.pixels.shape[:: -1 if self.turns % 2 else 1]

    def clear(self, boxes: Array) -> Array:
        """Which boxes of this view are clear of the labelled objects and the ignored regions."""
        (x, y, width, height), (rows, columns) = boxes.T, self.shape
        if self.mirrored:
            x = columns - x - width
        for _ in range(self.turns):
            x, y, width, height, rows, columns = rows - y - height, x, height, width, columns, rows
        clear, area = np.ones(len(boxes), bool), width * height
        for regions, whole in (self.background.objects, True), (self.background.ignored, False):
            for left, top, across, down in regions:
                both = np.maximum(np.minimum(x + width, left + across) - np.maximum(x, left), 0)
                both *= np.maximum(np.minimum(y + height, top + down) - np.maximum(y, top), 0)
                clear &= both <= CLEAR * (area + across * down - both if whole else area)
        return clear


class Negatives(NamedTuple):
    patches: Array
    scores: Array
    log_weights: Array
    passed: int  #: how many windows the cascade let through, of which these are a sample


def views(backgrounds: Sequence[Background], pixels: float, rng: np.random.Generator) -> Iterator[View]:
    """Random views that add up to about this many pixels, showing every photo before any again."""
    for _ in range(MAX_VIEWS):
        for number in rng.permutation(len(backgrounds)):
            if pixels <= 0:
                return
            background, scale = backgrounds[number], 0.85 * STEP ** rng.random()
            pixels -= background.pixels.size
            yield View(
                background,
                int(rng.choice(background.turns)),
                rng.random() < 0.5,
                scale,
                int(rng.integers(2**63)),
            )


def mine(
    cascade: Cascade, seen: Sequence[View], count: int, hardness: float, threads: int | None = None
) -> Negatives:
    """Draw `count` false positives from the views, by their boosting weight exp(hardness × score).

    This is priority sampling: a window's key is its weight over a uniform number, and the largest keys stay.
    A kept window stands for its lighter fellows too, so it weighs at least the first key that was left out.
    """
    kept, bar, passed = np.empty((0, 6)), -np.inf, 0  # rows of key, view, level, x, y, score

    def candidates(number: int) -> tuple[Array, int]:
        _, found = seen[number].windows(cascade)
        keys = hardness * found.score + np.random.default_rng(seen[number].seed).exponential(
            size=len(found.score)
        )
        above = np.flatnonzero(keys > bar)
        return np.column_stack(
            [keys[above], np.full(len(above), number), *(column[above] for column in found)]
        ), len(keys)

    start = 0
    while start < len(seen):
        # Batches start small, because nearly every window is a candidate until the bar has risen.
        batch = range(start, min(len(seen), start + min(start + 2, _BATCH)))
        rows, counts = zip(*thread_map(candidates, batch, threads), strict=True)
        kept, passed, start = np.concatenate([kept, *rows]), passed + sum(counts), batch.stop
        if len(kept) > (count if start == len(seen) else 1.5 * count):
            bar = np.partition(kept[:, 0], -count - 1)[-count - 1]
            kept = kept[kept[:, 0] > bar]
    patches = _cut(cascade, seen, kept[:, 1:5].astype(np.int64), threads)
    return Negatives(patches, kept[:, 5], np.maximum(hardness * kept[:, 5], bar), passed)


def _cut(cascade: Cascade, seen: Sequence[View], places: Array, threads: int | None) -> Array:
    """The pixels at rows of (view, level, x, y), which come in order of view."""
    margin = cascade.kind.MARGIN
    patches = np.empty((len(places), *(side + 2 * margin for side in cascade.window[::-1])), np.uint8)

    def cut_view(number: int) -> None:
        rows = np.arange(*np.searchsorted(numbers, [number, number + 1]))
        for depth, level in enumerate(seen[number].levels(cascade)):
            if len(own := rows[places[rows, 1] == depth]):
                patches[own] = level.cut(places[own, 2], places[own, 3], cascade.window, margin)

    numbers = places[:, 0].copy()
    thread_map(cut_view, np.unique(numbers), threads)
    return patches
