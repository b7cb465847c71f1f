"""Joint Bayesian verification as a scikit-learn estimator."""

from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin

from facelib.checks import require_count, require_share
from facelib.errors import DataError
from facelib.verification.em import chance_share, diagonalise, em_steps, moment_start, shrunk, summarise
from facelib.verification.pair_model import PairModel
from facelib.verification.scoring import Floats, Scorer


class JointBayes(TransformerMixin, PairModel):
    """Model a vector as its person's identity plus the variation of one photo, both Gaussian.

    It takes any vectors: this library's, or a neural network's embeddings.

    Parameters
    ----------
    shrinkage
        How far the two covariances move towards their diagonals, from 0 (maximum likelihood) to 1.
        `None` chooses from the data; the more photos and people there are, the less it shrinks.
    between_shrinkage
        A share for the covariance of identities alone, in place of `shrinkage`.
    exact
        `False` gives the paper's M-step, which ignores the posterior covariances and is biased.
    max_iter, tol
        EM stops after `max_iter` steps, or when the log-likelihood per number moves by less than `tol`.

    Attributes
    ----------
    mean_, between_, within_
        The mean, the covariance of identities and the covariance of one person's photos.
    log_likelihoods_
        The log-likelihood per photo, at the start and after each step.
    """

    def __init__(
        self,
        shrinkage: float | None = None,
        between_shrinkage: float | None = None,
        exact: bool = True,
        max_iter: int = 200,
        tol: float = 1e-5,
    ) -> None:
        self.shrinkage = shrinkage
        self.between_shrinkage = between_shrinkage
        self.exact = exact
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, vectors: Floats, person: NDArray[np.intp], floor: Floats) -> None:
        require_count("max_iter", self.max_iter)
        require_share("between_shrinkage", self.between_shrinkage)
        data = summarise(vectors, person)
        repeats = len(person) - len(data.counts)
        varying = np.count_nonzero(np.diag(data.scatter) > floor * repeats)
        if not varying:
            raise DataError(
                "each person's vectors are all alike, so nothing shows how one person's photos vary"
            )
        data = replace(data, scatter=shrunk(data.scatter, repeats, self.shrinkage, floor * repeats))
        history: list[float] = []
        for step in islice(em_steps(data, *moment_start(data), self.exact), self.max_iter + 1):
            history.append(step.log_likelihood)
            if len(history) > 1 and abs(history[-1] - history[-2]) < self.tol * varying:
                break
        share = self.shrinkage if self.between_shrinkage is None else self.between_shrinkage
        if share is None:
            share = chance_share(step.between, np.mean(data.means**2, axis=0), len(data.means), floor)
        self.between_ = shrunk(step.between, len(data.means), share, np.zeros_like(floor))
        self.mean_, self.within_ = data.centre, step.within
        self.log_likelihoods_, self.n_iter_ = np.array(history), len(history) - 1
        spread, axes = diagonalise(self.between_, self.within_)
        self.scorer_ = Scorer(self.mean_, axes, spread)

    def _score_pairs(self, first: Floats, second: Floats) -> Floats:
        return self.scorer_.pairs(first, second)

    def score_matrix(self, first: ArrayLike, second: ArrayLike) -> Floats:
        """The log-likelihood ratio of every row of `first` with every row of `second`."""
        a, b = self._vectors(first), self._vectors(second)
        return self.scorer_.matrix(a, b)

    def score_sets(self, first: ArrayLike, second: ArrayLike) -> float:
        """The exact log-likelihood ratio that two sets of vectors, each of one person, share that person."""
        a, b = self._vectors(first), self._vectors(second)
        return self.scorer_.sets(a, b)

    def transform(self, X: ArrayLike) -> Floats:
        """Coordinates in which one person's photos vary by 1, with the most telling ones first."""
        vectors = self._vectors(X)
        return self.scorer_.coordinates(vectors)
