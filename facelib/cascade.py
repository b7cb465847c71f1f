"""A cascade as frozen arrays, and the plain definition of a window's score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from facelib.errors import ModelError
from facelib.features import channels
from facelib.features.families import FAMILIES, Family
from facelib.features.planes import Array, Reader, Recipe, Size
from facelib.second_look import SecondLook

MIN_WINDOW, MAX_WINDOW = 3, 256
MAX_NODES = 2_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Cascade:
    """Stages of small trees. A window that ends a stage below the stage's threshold is rejected there.

    All trees' nodes lie end to end in `features`, `thresholds` and `children`, and their leaves in `leaves`.
    A tree starts at its node 0. A child above 0 is a later node of the same tree, and a child c ≤ 0 is its
    leaf −c. A tree of n nodes has n + 1 leaves.
    """

    family: str  #: "haar", "channels" or "lbp"
    window: Size  #: (width, height) in pixels
    features: Array  #: one for each node
    thresholds: Array  #: one for each node
    children: Array  #: (nodes, 2): left and right
    leaves: Array
    tree_sizes: Array  #: the nodes in each tree
    stage_sizes: Array  #: the trees in each stage
    stage_thresholds: Array
    soft: bool = True  #: whether the score runs on from stage to stage, or starts each at 0
    two_sided: bool = False  #: channels only: whether each window is also tried on the trees' mirror image
    min_contrast: float = 0.0  #: Haar only: windows of this standard deviation or less are rejected unread
    scale_factor: float = 1.2  #: the default for `detect`
    min_score: float = 0.0  #: the default for `detect`
    description: str = ""
    second_look: SecondLook | None = None  #: square windows only: refines and rescores `detect`'s boxes
    tree_starts: Array = field(init=False)  #: each tree's first node, then the number of nodes
    stage_starts: Array = field(init=False)  #: each stage's first tree, then the number of trees

    def __post_init__(self) -> None:
        _require(self.family in FAMILIES, f"its feature family {self.family!r} is unknown")
        _require(self.features.dtype == self.kind.FEATURE, f"its features are not {self.family} features")
        integers = dict.fromkeys(["children", "tree_sizes", "stage_sizes"], np.int64)
        reals = dict.fromkeys(["leaves", "stage_thresholds"], np.float32)
        for name, dtype in {
            "features": None,
            "thresholds": self.kind.THRESHOLD.base,
            **integers,
            **reals,
        }.items():
            self._freeze(name, np.array(getattr(self, name), dtype))
        self._freeze("tree_starts", np.append(0, np.cumsum(self.tree_sizes)))
        self._freeze("stage_starts", np.append(0, np.cumsum(self.stage_sizes)))
        object.__setattr__(self, "window", tuple(map(int, self.window)))
        _check_sizes(self)
        _check_contents(self)

    def _freeze(self, name: str, array: Array) -> None:
        array.flags.writeable = False
        object.__setattr__(self, name, array)

    @property
    def kind(self) -> Family:
        """The module of its feature family."""
        return FAMILIES[self.family]

    @property
    def score_type(self) -> Any:
        """Single precision for a running score, and double for stage sums, as OpenCV's files expect."""
        return np.float32 if self.soft else np.float64

    @property
    def sides(self) -> tuple["Cascade", ...]:
        """The one-sided cascades that a scan runs: this one alone, or its trees and their mirror image."""
        return self._both_sides if self.two_sided else (self,)

    @cached_property
    def _both_sides(self) -> tuple["Cascade", "Cascade"]:
        own = replace(self, two_sided=False)
        return own, replace(own, features=channels.mirrored(self.features, self.window))

    def recipe(self, stride: int) -> Recipe:
        tilted = self.family == "haar" and bool(self.features["tilted"].any())
        return Recipe(self.window, stride, float(self.min_contrast), tilted)

    def arguments(self) -> dict[str, Any]:
        """What `Cascade(...)` needs to make this model again."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.init}

    def first_stages(self, count: int) -> "Cascade":
        """The same model, cut short after `count` stages."""
        trees = self.stage_starts[min(count, len(self.stage_sizes))]
        nodes = self.tree_starts[trees]
        return replace(
            self,
            features=self.features[:nodes],
            thresholds=self.thresholds[:nodes],
            children=self.children[:nodes],
            leaves=self.leaves[: nodes + trees],
            tree_sizes=self.tree_sizes[:trees],
            stage_sizes=self.stage_sizes[:count],
            stage_thresholds=self.stage_thresholds[:count],
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Cascade, tuple(self.arguments().values())  # A copy is frozen too, and leaves caches behind.

    def __repr__(self) -> str:
        return (
            f"<{'soft' if self.soft else 'staged'} {self.family} cascade, {self.window[0]}×{self.window[1]}: "
            f"{len(self.stage_sizes)} stages, {len(self.tree_sizes)} trees, {len(self.features)} nodes>"
        )


def joined(parts: Sequence[Cascade]) -> Cascade:
    """One cascade with the stages of several, in order, and the settings of the first."""
    arrays = (name for name, value in parts[0].arguments().items() if isinstance(value, np.ndarray))
    stacked: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in arrays
    }
    return replace(parts[0], **stacked)


class Step(NamedTuple):
    """One tree's part in a window's way through a cascade."""

    stage: int
    tree: int
    nodes: list[int]  #: the nodes visited, as indices into the cascade's arrays
    leaf: float
    score: float  #: after adding the leaf
    rejected: bool


def walk_tree(cascade: Cascade, tree: int, value_of: Reader) -> tuple[list[int], Any]:
    """The nodes that a window visits in one tree, and the leaf where it ends."""
    start, child, path = int(cascade.tree_starts[tree]), 0, []
    while True:
        node = start + child
        path.append(node)
        right = cascade.kind.goes_right(value_of(cascade.features[node]), cascade.thresholds[node])
        child = int(cascade.children[node, int(right)])
        if child <= 0:
            return path, cascade.leaves[start + tree - child]


def window_steps(cascade: Cascade, pixels: Array) -> Iterator[Step]:
    """Follow one window, given with its family's margin, until it is rejected or the trees run out."""
    value_of = cascade.kind.reader(pixels, cascade.recipe(stride=1))
    if value_of is None:
        return
    score = cascade.score_type(0)
    for stage, threshold in enumerate(cascade.stage_thresholds):
        if not cascade.soft:
            score = cascade.score_type(0)
        trees = range(cascade.stage_starts[stage], cascade.stage_starts[stage + 1])
        for tree in trees:
            path, leaf = walk_tree(cascade, tree, value_of)
            score += leaf
            rejected = tree == trees[-1] and score < threshold
            yield Step(stage, tree, path, float(leaf), float(score), bool(rejected))
            if rejected:
                return


def window_score(cascade: Cascade, pixels: Array) -> float:
    """A window's final score, or −∞ if it is rejected. The scanner is tested against this."""
    endings = (step for side in cascade.sides for step in list(window_steps(side, pixels))[-1:])
    return max((step.score for step in endings if not step.rejected), default=-np.inf)


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ModelError(f"not a usable cascade: {fault}")


def _check_sizes(cascade: Cascade) -> None:
    window, nodes, trees = cascade.window, cascade.features.size, cascade.tree_sizes.size
    fitting = len(window) == 2 and min(window) >= MIN_WINDOW and max(window) <= MAX_WINDOW
    _require(fitting, f"its window {window} is not {MIN_WINDOW} to {MAX_WINDOW} pixels each way")
    _require(0 < nodes <= MAX_NODES, f"it has {nodes:,} nodes, and the limit is 1 to {MAX_NODES:,}")
    for sizes, total, name in (cascade.tree_sizes, nodes, "tree"), (cascade.stage_sizes, trees, "stage"):
        adds_up = sizes.ndim == 1 and np.all((sizes > 0) & (sizes <= total)) and sizes.sum() == total
        _require(adds_up, f"a {name} is empty, or the sizes of its {name}s do not add up")
    shapes = {
        "features": (nodes,),
        "thresholds": (nodes, *cascade.kind.THRESHOLD.shape),
        "children": (nodes, 2),
        "leaves": (nodes + trees,),
        "stage_thresholds": cascade.stage_sizes.shape,
    }
    for name, shape in shapes.items():
        _require(
            getattr(cascade, name).shape == shape, f"it has the wrong number of {name.replace('_', ' ')}"
        )


def _check_contents(cascade: Cascade) -> None:
    """The kernels check no bounds, so everything that they index with is checked here."""
    _require(cascade.kind.fits(cascade.features, cascade.window).all(), "a feature lies outside its window")
    mirrors = cascade.family == "channels" and cascade.window[0] % channels.CELL == 0
    _require(mirrors or not cascade.two_sided, "only a channel model of even width can be two-sided")
    square = cascade.window[0] == cascade.window[1] >= 8
    _require(square or not cascade.second_look, "a second look needs a square window of 8 pixels or more")
    size = np.repeat(cascade.tree_sizes, cascade.tree_sizes)[:, None]
    own = (np.arange(len(size)) - np.repeat(cascade.tree_starts[:-1], cascade.tree_sizes))[:, None]
    child = cascade.children
    linked = np.where(child > 0, (child > own) & (child < size), child >= -size)
    _require(linked.all(), "a node's link points outside its tree, or backwards")
    numbers = cascade.thresholds, cascade.stage_thresholds, cascade.min_contrast, cascade.min_score
    _require(all(np.isfinite(each).all() for each in numbers), "a threshold is not a finite number")
    _require(np.all(np.abs(cascade.leaves) < 1e30), "a leaf is not a finite number")
    _require(
        cascade.min_contrast >= 0 and 1 < cascade.scale_factor < np.inf, "a default setting is out of range"
    )
