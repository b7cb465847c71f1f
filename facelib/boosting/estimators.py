"""Boosting behind scikit-learn's interface, where `X` has the shape (samples, features)."""

from collections import deque
from collections.abc import Iterator
from itertools import islice, zip_longest
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from facelib.boosting.binning import bin_values
from facelib.boosting.borrowed import borrowed_learners
from facelib.boosting.committee import importance, until_done
from facelib.boosting.gradient import Scores, gradient_boost
from facelib.boosting.loop import Round, Weights, boost, checked_weights
from facelib.boosting.stumps import binned_stumps
from facelib.boosting.trees import MAX_DEPTH, grow_tree
from facelib.boosting.variants import VARIANTS, ValueTree, binned_trees, boost_classes, vote_rule
from facelib.checks import refusing_data, require_count
from facelib.errors import DataError, SettingError

FLOATS = [np.float64, np.float32]
_NONE = np.empty(0)  # A summary of a round keeps nothing that grows with the samples.


class AdaBoost(ClassifierMixin, BaseEstimator):
    """AdaBoost over stumps, small trees or any scikit-learn estimator, for two classes or many.

    Parameters
    ----------
    n_rounds
        The most rounds to run. It stops sooner if a learner is faultless or exactly at chance.
    variant
        "discrete", "real" or "gentle", which boost each class against the rest if there are more than two;
        or "samme", which boosts one learner that names the class.
    depth
        The depth of each tree, from 1 (a stump) to 8.
    learning_rate
        A factor on every vote, above 0 and at most 1.
    learner
        An estimator to use in place of the trees.
    resample
        Show `learner` samples drawn by weight, as is always done for one that takes no weights.
    threads
        How many threads search for splits; by default, one for each core. The result is the same.
    random_state
        Seeds `learner` and the resampling.

    Attributes
    ----------
    committees_
        A list of (learner, vote) pairs for each problem that was boosted.
    feature_importances_
        Each feature's share of the fall in the logarithm of the exponential loss.
        NaN if `learner` has no such attribute.
    hardness_
        Each training sample's weight, averaged over the rounds, as a multiple of its first weight.
        Look for wrong labels and outliers among the highest.
    """

    def __init__(
        self,
        n_rounds: int = 100,
        *,
        variant: str = "discrete",
        depth: int = 1,
        learning_rate: float = 1.0,
        learner: Any = None,
        resample: bool = False,
        threads: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_rounds = n_rounds
        self.variant = variant
        self.depth = depth
        self.learning_rate = learning_rate
        self.learner = learner
        self.resample = resample
        self.threads = threads
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Boost on samples `X` of classes `y`."""
        _check_settings(self)
        if self.variant not in (*VARIANTS, "samme"):
            raise SettingError(f"variant must be {', '.join(VARIANTS)} or samme, not {self.variant!r}")
        if self.resample and self.learner is None:
            raise SettingError("resample needs a learner: the built-in trees always use the weights")
        with refusing_data():
            samples, targets = validate_data(self, X, y, dtype=FLOATS)
            check_classification_targets(targets)
        values, targets, weights, kept = _weighted(samples, targets, sample_weight)
        self.classes_, classes = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise DataError("boosting needs samples of two classes or more, but these have one class")

        self.committees_: list[list[tuple[Any, float]]] = []
        total_weight, summaries = np.zeros(len(weights)), []
        # SAMME's loss falls by more than the normaliser says, since it charges less for a mistake.
        surplus = 1 - 2 / len(self.classes_) if self.variant == "samme" else 0
        for run in self._runs(values, classes, weights):
            self.committees_.append([])
            for step in until_done(run, self.n_rounds):
                self.committees_[-1].append((step.learner, step.vote))
                total_weight += step.weights
                change = step.normaliser * np.exp(-step.vote * surplus)
                summaries.append(Round(step.learner, step.vote, step.error, _NONE, _NONE, change))
        self.feature_importances_ = importance(summaries, len(values))
        self.hardness_ = np.zeros(len(samples))
        self.hardness_[kept] = total_weight / weights / len(summaries) if summaries else 1
        return self

    def _runs(
        self, values: NDArray[Any], classes: NDArray[Any], weights: Weights
    ) -> Iterator[Iterator[Round]]:
        """The endless rounds of each problem."""
        drawing = self.resample, self.random_state
        if self.variant == "samme":
            learner = DecisionTreeClassifier(max_depth=self.depth) if self.learner is None else self.learner
            fit_weak = borrowed_learners(learner, values, classes, None, *drawing)
            yield boost_classes(fit_weak, classes, weights, self.learning_rate)
            return
        if self.learner is None:
            bins, edges = bin_values(values, threads=self.threads)
        for chosen in range(len(self.classes_)) if len(self.classes_) > 2 else [1]:
            labels = np.where(classes == chosen, 1, -1)
            if self.learner is not None:
                fit_weak = borrowed_learners(self.learner, values, labels, self.variant, *drawing)
            elif self.variant == "discrete" and self.depth == 1:
                fit_weak = binned_stumps(bins, edges, labels, self.threads)
            else:
                fit_weak = binned_trees(bins, edges, labels, self.depth, self.variant, self.threads)
            yield boost(fit_weak, labels, weights, vote_rule(self.variant, self.learning_rate))

    def staged_decision_function(self, X: ArrayLike) -> Iterator[Scores]:
        """The scores after each round: one a sample for two classes, otherwise one for each class."""
        values = _values(self, X)
        scores = np.zeros((values.shape[1], len(self.classes_)))
        idle = [(None, 0.0)]  # If nothing beat chance, there is one stage, whose scores are 0.
        for members in zip_longest(*(committee or idle for committee in self.committees_), fillvalue=idle[0]):
            for column, (learner, vote) in enumerate(members, start=int(len(self.classes_) == 2)):
                if learner is not None and self.variant == "samme":
                    scores[np.arange(len(scores)), learner.predict(values)] += vote
                elif learner is not None:
                    scores[:, column] += vote * learner.predict(values)
            yield scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores.copy()

    def decision_function(self, X: ArrayLike) -> Scores:
        """The scores after the last round. For two classes, a positive score means `classes_[1]`."""
        return _last(self.staged_decision_function(X))

    def staged_predict(self, X: ArrayLike) -> Iterator[NDArray[Any]]:
        """The classes after each round."""
        return map(self._classes, self.staged_decision_function(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each sample."""
        return self._classes(self.decision_function(X))

    def predict_proba(self, X: ArrayLike) -> Scores:
        """The probabilities that the exponential loss implies. After many rounds they are too confident."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return softmax(np.column_stack([-scores, scores]), axis=1)
        return softmax(2 * scores if self.variant == "samme" else log_expit(2 * scores), axis=1)

    def _classes(self, scores: Scores) -> NDArray[Any]:
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)]


class BoostedTrees(RegressorMixin, BaseEstimator):
    """Regression by gradient boosting: each small tree is fitted to the residuals of those before it.

    Parameters
    ----------
    n_rounds
        The number of trees.
    depth
        The depth of each tree, from 1 to 8.
    learning_rate
        The share of each tree that is added, above 0 and at most 1.
    threads
        How many threads search for splits; by default, one for each core. The result is the same.

    Attributes
    ----------
    start_, trees_
        The mean target, and the trees that correct it.
    feature_importances_
        Each feature's share of the fall in squared error.
    """

    def __init__(
        self, n_rounds: int = 100, *, depth: int = 3, learning_rate: float = 0.1, threads: int | None = None
    ) -> None:
        self.n_rounds = n_rounds
        self.depth = depth
        self.learning_rate = learning_rate
        self.threads = threads

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Boost on samples `X` with the numbers `y` as targets."""
        _check_settings(self)
        with refusing_data():
            samples, targets = validate_data(self, X, y, dtype=FLOATS, y_numeric=True)
        values, targets, weights, _ = _weighted(samples, targets.astype(float), sample_weight)
        bins, edges = bin_values(values, threads=self.threads)

        def fit_weak(residuals: Scores) -> tuple[ValueTree, Scores]:
            tree = grow_tree(bins, residuals, weights, self.depth, threads=self.threads)
            return ValueTree.of(tree, edges), tree.outputs(bins)

        self.start_ = float(np.average(targets, weights=weights))
        start = np.full(len(targets), self.start_)
        rounds = gradient_boost(fit_weak, lambda scores: targets - scores, start, self.learning_rate)
        self.trees_ = [learner for learner, _ in islice(rounds, self.n_rounds)]
        falls = np.zeros(len(values))
        for learner in self.trees_:
            np.add.at(falls, learner.tree.feature, learner.tree.gain)
        self.feature_importances_ = falls / (falls.sum() or 1)
        return self

    def staged_predict(self, X: ArrayLike) -> Iterator[Scores]:
        """The predictions after each tree."""
        values = _values(self, X)
        scores = np.full(values.shape[1], self.start_)
        for learner in self.trees_:
            scores = scores + self.learning_rate * learner.predict(values)
            yield scores

    def predict(self, X: ArrayLike) -> Scores:
        """The prediction for each sample."""
        return _last(self.staged_predict(X))


def _check_settings(model: AdaBoost | BoostedTrees) -> None:
    require_count("n_rounds", model.n_rounds)
    if not isinstance(model.depth, Integral) or not 1 <= model.depth <= MAX_DEPTH:
        raise SettingError(f"depth must be a whole number from 1 to {MAX_DEPTH}, not {model.depth!r}")
    if not isinstance(model.learning_rate, Real) or not 0 < model.learning_rate <= 1:
        raise SettingError(f"learning_rate must be above 0 and at most 1, not {model.learning_rate!r}")


def _values(model: AdaBoost | BoostedTrees, samples: ArrayLike) -> NDArray[Any]:
    """The values (features, samples) of samples that suit a fitted model."""
    check_is_fitted(model)
    with refusing_data():
        return validate_data(model, samples, dtype=FLOATS, reset=False).T


def _weighted(
    samples: NDArray[Any], targets: NDArray[Any], sample_weight: ArrayLike | None
) -> tuple[NDArray[Any], NDArray[Any], Weights, Any]:
    """The values (features, samples), targets and weights of the samples that have any weight, and which."""
    weights = checked_weights(np.ones(len(targets)) if sample_weight is None else sample_weight, len(targets))
    kept = slice(None) if weights.all() else weights > 0
    return samples[kept].T, targets[kept], weights[kept] / weights.sum(), kept


def _last(stages: Iterator[Scores]) -> Scores:
    return deque(stages, maxlen=1)[0]
