"""What the three Bayesian models share: their checks, and their place in scikit-learn."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.metrics import roc_auc_score
from sklearn.utils.validation import check_is_fitted, validate_data

from facelib.checks import refusing_data, require_share
from facelib.errors import DataError
from facelib.verification.pairs import draw_pairs
from facelib.verification.scoring import Floats

MAX_NUMBERS = 8192
PRECISIONS = [np.float64, np.float32]


class PairModel(BaseEstimator, ABC):
    """A model that learns from people's vectors, and scores pairs from people whom it has not seen."""

    shrinkage: float | None

    @abstractmethod
    def _fit(self, vectors: Floats, person: NDArray[np.intp], floor: Floats) -> None:
        """Learn from checked vectors, keeping each column's variance above `floor`."""

    @abstractmethod
    def _score_pairs(self, first: Floats, second: Floats) -> Floats:
        """Score checked vectors, row by row."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the vectors `X`, one row a photo, and the people `y`, one label of any kind a row."""
        require_share("shrinkage", self.shrinkage)
        vectors, people = self._validated(X, y=y)
        if vectors.shape[1] > MAX_NUMBERS:
            raise DataError(
                f"vectors of {vectors.shape[1]} numbers are past the limit of {MAX_NUMBERS}: use PCA"
            )
        person = number_people(people)
        # A constant column tells nothing, so any variance will do for it.
        extent = np.ptp(vectors, axis=0).astype(float)
        self._fit(vectors, person, floor=np.where(extent > 0, 1e-10 * extent**2, 1 + vectors[0] ** 2.0))
        return self

    def score_pairs(self, first: ArrayLike, second: ArrayLike) -> Floats:
        """Log-likelihood ratios, row by row: positive where "same person" explains a pair better."""
        a, b = self._vectors(first), self._vectors(second)
        if len(a) != len(b):
            raise DataError(f"pairs need as many first vectors as second ones, not {len(a)} and {len(b)}")
        return self._score_pairs(a, b)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The area under the ROC curve, on 5,000 same and 5,000 different pairs drawn from these people."""
        vectors, person = self._vectors(X), number_people(y)
        if len(vectors) != len(person):
            raise DataError(f"there are {len(vectors)} vectors but {len(person)} labels")
        first, second, same = draw_pairs(person, 5000)
        return float(roc_auc_score(same, self._score_pairs(vectors[first], vectors[second])))

    def _vectors(self, vectors: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._validated(vectors, reset=False)

    def _validated(self, vectors: ArrayLike, **options: Any) -> Any:
        with refusing_data():
            return validate_data(self, vectors, dtype=PRECISIONS, **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def number_people(people: ArrayLike) -> NDArray[np.intp]:
    """Number the people from 0 in order of appearance, so that their names change nothing."""
    numbers: dict[Any, int] = {}
    person = np.array([numbers.setdefault(name, len(numbers)) for name in np.ravel(people).tolist()])
    if len(numbers) < 2:
        raise DataError("the labels name only one person (one class); at least two are needed")
    if len(numbers) == len(person):
        raise DataError("nobody has two photos, so nothing shows how one person's photos vary")
    return person
