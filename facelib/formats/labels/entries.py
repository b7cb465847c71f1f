"""What the label formats share: finding the photo that a label names, and checking its boxes."""

import logging
import math
import operator
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from facelib.errors import DataError, FacelibError
from facelib.formats.labels.photo import LabelledPhoto
from facelib.images import find_photos, photo_size

MAX_LABEL_BYTES = 2**30  # COCO's own largest file has half as many.
LEAST_INSIDE = 0.75  # Tools let a box overhang the edge a little.
SPLITS = {"train", "val", "valid", "validation", "test"}
YAML = (".yaml", ".yml")

log = logging.getLogger("facelib")


class Mark(NamedTuple):
    """One box as x, y, width and height. `where` is what a message calls it."""

    where: str
    category: str
    box: tuple[float, ...]
    ignored: bool = False


class Entry(NamedTuple):
    """One photo, its marks, and the width and height that the labels claim for it, if any."""

    where: str
    path: Path
    marks: list[Mark]
    size: tuple[float, float] = (0, 0)


@contextmanager
def reading(where: object) -> Iterator[None]:
    """Turn whatever goes wrong in parsing into a refusal that names the place."""
    try:
        yield
    except FacelibError:
        raise
    except KeyError as error:
        raise DataError(f"{where}: {error} is missing") from error
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, SyntaxError) as error:
        raise DataError(f"{where}: cannot be read: {' '.join(str(error).split())}") from error
    except RecursionError as error:
        raise DataError(f"{where}: is nested too deeply") from error


def contents(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_LABEL_BYTES:
            raise DataError(f"{path}: is past the limit of {MAX_LABEL_BYTES >> 30} GiB for a list or labels")
        return path.read_bytes()
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from error


def lines_of(path: Path) -> list[str]:
    try:
        return contents(path).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: is not UTF-8 text; save it as UTF-8") from error


def files_at(place: Path, suffix: str) -> list[Path]:
    """`place` itself or the files under it that have this suffix, leaving out hidden ones."""
    if not place.is_dir():
        return [place] if place.suffix.lower() == suffix else []
    found = (path for path in place.rglob("*") if path.suffix.lower() == suffix and path.is_file())
    return sorted(path for path in found if all(part[0] != "." for part in path.relative_to(place).parts))


def _tidied(name: str) -> str:
    """One spelling for names that look the same. macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).strip()


def _folded(name: str) -> str:
    """Files' names also change case on their way between systems."""
    return _tidied(name).casefold()


def describes_classes(path: Path) -> bool:
    """Whether this is a file that names YOLO's classes, and so stands for its whole folder."""
    name = path.name.lower()
    return not name.startswith(".") and (name == "classes.txt" or name.endswith((".names", *YAML)))


class PhotoFinder:
    """Finds the photos that labels name. The names are often paths on someone else's machine."""

    def __init__(self, place: Path) -> None:
        folder = place if place.is_dir() else place.parent
        apart = [above for above in (folder, folder.parent) if _holds_only_labels(above)]
        self.root = apart[0].parent if apart else folder

    @cached_property
    def by_stem(self) -> dict[str, list[Path]]:
        photos = defaultdict(list)
        for path in find_photos(self.root):
            if not path.parent.name.startswith("Segmentation"):  # VOC's masks share their photos' names.
                photos[_folded(path.stem)].append(path)
        return photos

    def has(self, stem: str) -> bool:
        return _folded(stem) in self.by_stem

    def find(self, name: str, label_file: Path, where: str) -> Path:
        written = PurePosixPath(name.strip().replace("\\", "/"))
        if os.path.isfile(beside := label_file.parent / written):  # noqa: PTH113 (never raises)
            return Path(os.path.normpath(beside))

        def likeness(path: Path) -> tuple[int, bool, int, bool]:
            tails = [[*map(_folded, reversed(each.parts))] for each in (path, written)]
            shared_tail = _shared(*tails)
            shared_head = _shared(path.parts, label_file.parts)
            # `instances_val.json` and `Annotations/val/` both go with the photos in `val/`.
            named = label_file.stem.endswith(path.parent.name) or label_file.parent.name == path.parent.name
            return shared_tail, named, shared_head, path.name == written.name

        ranked = sorted(self.by_stem.get(_folded(written.stem), []), key=likeness, reverse=True)
        if not ranked:
            raise DataError(f"{where}: the photo {name!r} is not under {self.root}")
        if len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1]):
            raise DataError(f"{where}: {name!r} could be {ranked[0]} or {ranked[1]}")
        return ranked[0]


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    """The length of the start that two sequences have in common."""
    return sum(takewhile(bool, map(operator.eq, first, second)))


def _holds_only_labels(folder: Path) -> bool:
    return folder.name.lower().startswith(("annot", "label", "xml")) and not any(find_photos(folder))


def checked(entries: list[Entry], categories: list[str], place: Path) -> list[LabelledPhoto]:
    """The entries as labelled photos, with the boxes of the chosen categories."""
    categories = [*map(_tidied, categories)]
    present = sorted({_tidied(mark.category) for entry in entries for mark in entry.marks})
    listed = ", ".join(map(repr, present[:20])) + (", …" if len(present) > 20 else "")
    if not categories and len(present) > 1:
        raise DataError(f"{place}: labels several kinds of object; choose a category from {listed}")
    if unknown := [name for name in categories if name not in present]:
        raise DataError(f"{place}: no box has the category {unknown[0]!r}; there are {listed or 'none'}")
    _refuse_mixed_splits(entries, place)

    photos: dict[Path, LabelledPhoto] = {}
    empty = 0
    for entry in sorted(entries, key=lambda entry: entry.path.parts):  # Windows would ignore their case.
        if entry.path in photos:
            raise DataError(f"{entry.where}: {entry.path} is labelled twice")
        size = _size(entry)
        marks = [mark for mark in entry.marks if _tidied(mark.category) in (categories or present)]
        solid = [mark for mark in marks if _has_area(mark, size)]
        empty += len(marks) - len(solid)
        boxes, ignored = ([mark.box for mark in solid if mark.ignored == flag] for flag in (False, True))
        photos[entry.path] = LabelledPhoto(entry.path, np.array(boxes), np.array(ignored))
    if empty:
        log.warning("%s: boxes with no width or height were left out: %d", place, empty)
    return list(photos.values())


def _refuse_mixed_splits(entries: list[Entry], place: Path) -> None:
    """Training on a whole export would take in its test photos."""
    if place.is_dir() or describes_classes(place):
        folders = [set(map(str.lower, folder.parts)) for folder in {entry.path.parent for entry in entries}]
        splits = sorted(SPLITS & (set.union(*folders) - set.intersection(*folders)))
        if len(splits) > 1:
            raise DataError(f"{place}: holds the splits {' and '.join(splits)}; name the folder of one")


def _size(entry: Entry) -> tuple[int, int]:
    size = photo_size(entry.path)
    if all(entry.size) and entry.size != size:
        turned = entry.size == size[::-1]
        cause = "the tool may have ignored its EXIF orientation" if turned else "it may have been resized"
        raise DataError(
            f"{entry.where}: labelled at {entry.size[0]:g}×{entry.size[1]:g}, but {entry.path} is "
            f"{size[0]}×{size[1]}; {cause}"
        )
    return size


def _has_area(mark: Mark, size: tuple[int, int]) -> bool:
    """Whether the box is more than a stray click. One that makes no sense is refused."""
    shown = ", ".join(f"{number:g}" for number in mark.box)
    if len(mark.box) != 4 or not all(map(math.isfinite, mark.box)) or min(mark.box[2:]) < 0:
        raise DataError(f"{mark.where}: ({shown}) is not a box's x, y, width and height")
    x, y, width, height = mark.box
    inside = max(0, min(x + width, size[0]) - max(x, 0)) * max(0, min(y + height, size[1]) - max(y, 0))
    if inside < LEAST_INSIDE * width * height:
        raise DataError(f"{mark.where}: the box ({shown}) lies outside its {size[0]}×{size[1]} photo")
    return width * height > 0
