"""OpenCV's `bg.txt`: the path of one photo on each line."""

import os
from pathlib import Path

from facelib.errors import DataError, ImageError
from facelib.files import PathLike
from facelib.formats.labels.entries import lines_of, log
from facelib.images import find_photos, photo_size


def filled_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are neither blank nor comments, with their numbers."""
    lines = enumerate(map(str.strip, lines_of(path)), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def located(name: str, listing: Path) -> Path | None:
    """The file that a list names. OpenCV's tools differ on where a path starts, so lists do too."""
    written = name.strip('"').replace("\\", "/")
    for folder in listing.parent, Path.cwd(), listing.absolute().parent.parent:
        if os.path.isfile(folder / written):  # noqa: PTH113 (never raises)
            return Path(os.path.abspath(folder / written))  # noqa: PTH100 (links keep their names)
    return None


def read_photo_list(source: PathLike) -> list[Path]:
    """The photos in a list, or in a folder. As in OpenCV, a line that names no photo is left out."""
    listing, photos, faults = Path(source), [], []
    if listing.is_dir():
        if photos := list(find_photos(listing)):
            return photos
        raise DataError(f"{listing}: holds no photos")
    for number, line in filled_lines(listing):
        try:
            if (path := located(line, listing)) is None:
                raise ImageError(f"{line[:200]!r} was not found")
            photo_size(path)
            photos.append(path)
        except ImageError as error:
            faults.append(f"line {number}: {error}")
    if not photos:
        raise DataError(f"{listing}: lists no photo that can be read" + (f" ({faults[0]})" if faults else ""))
    if faults:
        log.warning("%s: lines that name no photo were left out: %d (%s)", listing, len(faults), faults[0])
    return photos
