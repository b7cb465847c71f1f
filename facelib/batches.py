"""Many photos at once: spread over workers by joblib, and streamed back in order in constant memory."""

import os
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from facelib.compiled import thread_count
from facelib.errors import ImageError
from facelib.formats.cascades import SHIPPED, load_cascade
from facelib.images import ImageLike, find_photos
from facelib.scanning.detection import Faces, detect

Item = TypeVar("Item")
Answer = TypeVar("Answer")

ROUND = 512  # Items for each worker in one round. No more answers than a round's ever wait to be read.
SHORT_ROUND = 12  # Where each item or answer holds a whole picture.


class Result(NamedTuple):
    """One photo of a batch, with its `faces` or, if it could not be read, the `error`."""

    image: ImageLike
    faces: Faces | None
    error: ImageError | None = None

    def faces_or_raise(self) -> Faces:
        if self.faces is None:
            raise ImageError(str(self.error)) from self.error
        return self.faces


def detect_many(
    images: ImageLike | Iterable[ImageLike], *, workers: int | None = None, **settings: Any
) -> Iterator[Result]:
    """Detect in each photo, or in every photo under a folder, and yield the results in order as they come.

    A photo that cannot be read gives a result with an `error`, and the batch carries on. `settings` are
    those of `detect`. The workers are threads, one a core, unless `joblib.parallel_config` says otherwise.
    """
    settings = checked_settings({"threads": 1, **settings})
    at_hand = isinstance(images, str | os.PathLike | list | tuple | np.ndarray)
    ahead = ROUND if at_hand else SHORT_ROUND  # A stream may bring large frames.
    return map_in_order(partial(detect_one, **settings), _photos(images), workers, ahead)


def checked_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """`detect`'s settings with a model file read once. A bad one is refused before any photo is read."""
    if settings.get("model") not in (None, *SHIPPED):  # Remote workers have their own shipped models.
        settings = {**settings, "model": load_cascade(settings["model"])}
    detect(np.zeros((1, 1), np.uint8), **settings)
    return settings


def detect_one(image: ImageLike, **settings: Any) -> Result:
    """`detect`, with a refused photo as a result."""
    try:
        return Result(image, detect(image, **settings))
    except ImageError as error:
        return Result(image, None, ImageError(str(error)))  # The original's traceback holds the pixels.


def map_in_order(
    function: Callable[[Item], Answer], items: Iterable[Item], workers: int | None = None, ahead: int = ROUND
) -> Generator[Answer, None, None]:
    """Like `map`, on joblib's workers, each of which runs at most `ahead` items ahead of the reader."""
    from joblib import Parallel, delayed, effective_n_jobs

    jobs, items = -1 if workers is None else thread_count(workers), iter(items)
    # Each task wakes three of joblib's threads, which hold up the workers, so light items share one.
    together = 4 if ahead >= ROUND else 1
    sizes = {"batch_size": together, "pre_dispatch": f"{2 * together} * n_jobs"}
    with Parallel(jobs, prefer="threads", return_as="generator", **sizes) as parallel:
        # joblib never waits for a slow reader, so it is given one round at a time.
        for first in items:
            batch = chain([first], islice(items, ahead * effective_n_jobs(jobs) - 1))
            answers = parallel(map(delayed(function), batch))
            try:
                for answer in answers:  # noqa: UP028 (`yield from` would close it before the filter is set)
                    yield answer
            except BaseException:
                with warnings.catch_warnings(action="ignore"):  # To stop early is no fault.
                    answers.close()
                raise


def _photos(images: Any) -> Iterator[ImageLike]:
    if isinstance(images, np.ndarray):
        one = images.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4)
    else:
        one = isinstance(images, str) or not isinstance(images, Iterable)
    for image in [images] if one else images:
        is_folder = isinstance(image, str | os.PathLike) and os.path.isdir(image)  # noqa: PTH112
        yield from find_photos(image) if is_folder else [image]
