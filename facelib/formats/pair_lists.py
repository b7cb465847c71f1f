"""Reading a list of pairs: LFW's format, or CSV."""

import csv
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from facelib.errors import DataError
from facelib.files import PathLike
from facelib.formats.labels.entries import lines_of
from facelib.images import PHOTO_SUFFIXES

ANSWERS = dict.fromkeys(("1", "1.0", "true", "yes", "same"), True)
ANSWERS |= dict.fromkeys(("0", "0.0", "-1", "-1.0", "false", "no", "different"), False)
LFW_COUNTS = re.compile(r"\d+(\s+\d+)?")
LFW_PAIR = re.compile(r"([^\s/\\]+)\s+(\d{1,9})\s+(?:([^\s/\\]+)\s+)?(\d{1,9})")


class ListedPair(NamedTuple):
    """Two photos and, where the list says, whether they show one person."""

    first: Path
    second: Path
    same: bool | None


def read_pairs(path: PathLike, photos: PathLike | None = None) -> list[ListedPair]:
    """The pairs that a file lists. Their photos are under `photos`, by default the file's own folder."""
    path = Path(path)
    folder = path.parent if photos is None else Path(photos)
    lines = {number: line.strip() for number, line in enumerate(lines_of(path), 1) if line.strip(" \t,;")}
    first = next(iter(lines.values()), "")
    read = _lfw if LFW_COUNTS.fullmatch(first) or LFW_PAIR.fullmatch(first) else _csv
    if not (pairs := read(path, lines, folder) if lines else []):
        raise DataError(f"{path}: lists no pairs")
    if not any(os.path.exists(photo) for pair in pairs for photo in pair[:2]):  # noqa: PTH110 (never raises)
        raise DataError(f"{path}: none of its photos, such as {pairs[0].first}, is there; name their folder")
    return pairs


def _lfw(path: Path, lines: dict[int, str], folder: Path) -> list[ListedPair]:
    def photo(name: str, number: str) -> Path:
        return folder / name / f"{name}_{int(number):04}.jpg"

    pairs = []
    for number, line in lines.items():
        if match := LFW_PAIR.fullmatch(line):
            name, i, other, j = match.groups(match[1])
            pairs.append(ListedPair(photo(name, i), photo(other, j), name == other))
        elif not LFW_COUNTS.fullmatch(line):
            raise DataError(f"{path}, line {number}: expected NAME 1 2, or NAME 1 OTHER 2")
    return pairs


def _csv(path: Path, lines: dict[int, str], folder: Path) -> list[ListedPair]:
    def photo(name: str) -> Path:
        return folder / name.replace("\\", "/")

    def names_a_photo(cells: Iterable[str]) -> bool:
        named = map(photo, filter(None, cells))
        return any(each.suffix.lower() in PHOTO_SUFFIXES or os.path.isfile(each) for each in named)  # noqa: PTH113

    rows, pairs = _rows(path, lines), []
    # Titles and headings are whatever comes before the first photo.
    start = next((number for number, cells in rows.items() if names_a_photo(cells)), min(rows) + 1)
    for number, cells in rows.items():
        first, second, answer, *more = *cells, "", ""
        if number < start and not (second and answer[-1:].isdigit()):  # One with an answer is no heading.
            continue
        if not (first and second) or any(more) or (answer and answer.lower() not in ANSWERS):
            raise DataError(
                f"{path}, line {number}: expected two photos, then at most 1 for same or 0 for different, "
                f"not {lines[number][:200]!r}"
            )
        pairs.append(ListedPair(photo(first), photo(second), ANSWERS.get(answer.lower())))
    return pairs


def _rows(path: Path, lines: dict[int, str]) -> dict[int, list[str]]:
    # Spreadsheets write semicolons where the decimal mark is a comma.
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in lines.values()))
    rows = {}
    for number, line in lines.items():
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise DataError(f"{path}, line {number}: {error}") from error
        rows[number] = [cell.strip() for cell in cells]
    return rows
