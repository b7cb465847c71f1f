"""Checks that several doors share."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real

from facelib.errors import DataError, SettingError


def require_count(name: str, value: int) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise SettingError(f"{name} must be a whole number of at least 1, not {value!r}")


def require_share(name: str, value: float | None) -> None:
    if value is not None and not (isinstance(value, Real) and 0 <= value <= 1):
        raise SettingError(f"{name} must be None or between 0 and 1, not {value!r}")


@contextmanager
def refusing_data() -> Iterator[None]:
    """Turn a complaint from scikit-learn's checks, which may quote the whole array, into a refusal."""
    try:
        yield
    except ValueError as error:
        first, *rest = str(error).splitlines()
        raise DataError(" ".join([first, *(line for line in rest if line.startswith("Reshape"))])) from error
