"""Photos with boxes, as labelling tools save them: COCO JSON, Pascal VOC, YOLO and OpenCV's info.dat."""

import os
from collections.abc import Sequence
from pathlib import Path

from facelib.errors import DataError
from facelib.files import PathLike
from facelib.formats.labels import coco, info, voc, yolo
from facelib.formats.labels.entries import Entry, checked
from facelib.formats.labels.photo import LabelledPhoto

__all__ = ["LabelledPhoto", "find_labels", "read_labels"]

# Each reader gives the entries at a file or folder, or none if that is not in its format.
READERS = (info.read, coco.read, voc.read, yolo.read)


def read_labels(source: PathLike, categories: str | Sequence[str] = ()) -> list[LabelledPhoto]:
    """The labelled photos of a file or folder, in order of path, each box checked against its photo.

    Labels that hold several kinds of object need `categories`: the names of those to take.
    """
    photos = find_labels(source, categories)
    if photos is None:
        raise DataError(f"{source}: holds no labels in COCO JSON, Pascal VOC, YOLO or info.dat form")
    return photos


def find_labels(source: PathLike, categories: str | Sequence[str] = ()) -> list[LabelledPhoto] | None:
    """Like `read_labels`, but None for a place with no labels, such as a folder of crops."""
    place = Path(os.path.abspath(source))  # noqa: PTH100 (resolving links would lose the layout)
    try:
        place.stat()
        entries: list[Entry] = next(filter(None, (read(place) for read in READERS)), [])
    except OSError as error:
        raise DataError(f"{error.filename or source}: {error.strerror}") from error
    wanted = [categories] if isinstance(categories, str) else list(categories)
    return checked(entries, wanted, place) if entries else None
