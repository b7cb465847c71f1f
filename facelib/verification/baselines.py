"""The two models that came before Joint Bayesian: one Gaussian for same pairs, one for different pairs."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from facelib.checks import require_count
from facelib.verification.em import shrunk
from facelib.verification.pair_model import PairModel
from facelib.verification.pairs import draw_pairs
from facelib.verification.scoring import Floats


class TwoGaussians(PairModel):
    """Draw `pairs` pairs of each kind, and fit a Gaussian to what `view` keeps of each kind.

    `shrinkage` is as in `JointBayes`. The covariances are kept as `same_` and `different_`.
    """

    def __init__(self, pairs: int = 20_000, shrinkage: float | None = None, seed: int = 0) -> None:
        self.pairs = pairs
        self.shrinkage = shrinkage
        self.seed = seed

    @staticmethod
    @abstractmethod
    def view(first: Floats, second: Floats) -> Floats:
        """What the model sees of each pair of centred vectors."""

    def _fit(self, vectors: Floats, person: NDArray[np.intp], floor: Floats) -> None:
        require_count("pairs", self.pairs)
        self.mean_ = vectors.mean(axis=0, dtype=float)
        centred = vectors - self.mean_
        first, second, same = draw_pairs(person, self.pairs, self.seed)

        def covariance(chosen: NDArray[np.bool_], independent: int) -> Floats:
            a, b = centred[first[chosen]], centred[second[chosen]]
            seen = np.vstack([self.view(a, b), self.view(b, a)])  # A pair has no order.
            samples, least = min(independent, self.pairs), np.resize(floor, seen.shape[1])
            return shrunk(seen.T @ seen / len(seen), samples, self.shrinkage, least)

        self.same_ = covariance(same, len(person) - len(np.unique(person)))
        self.different_ = covariance(~same, len(person))

    def _score_pairs(self, first: Floats, second: Floats) -> Floats:
        seen = self.view(first - self.mean_, second - self.mean_)
        return log_density(seen, self.same_) - log_density(seen, self.different_)


class DifferenceBayes(TwoGaussians):
    """The Bayesian face of Moghaddam and colleagues, which sees only the difference of a pair."""

    @staticmethod
    def view(first: Floats, second: Floats) -> Floats:
        return first - second


class NaiveJointBayes(TwoGaussians):
    """The naive joint model, which stacks a pair into one vector of twice the length."""

    @staticmethod
    def view(first: Floats, second: Floats) -> Floats:
        return np.hstack([first, second])


def log_density(points: Floats, covariance: Floats) -> Floats:
    """The log density of a centred Gaussian, unharmed by columns of very different scales."""
    root = linalg.cholesky(covariance, lower=True)
    whitened = linalg.solve_triangular(root, points.T, lower=True)
    return -np.sum(whitened**2, axis=0) / 2 - np.log(np.diag(root) * np.sqrt(2 * np.pi)).sum()
