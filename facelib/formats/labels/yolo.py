"""YOLO: one text file a photo, each line a class and a box's centre and size as shares of the photo."""

import os
from pathlib import Path
from typing import Any

import yaml

from facelib.errors import DataError
from facelib.formats.labels.entries import YAML, Entry, Mark, describes_classes, lines_of, log, reading
from facelib.images import find_photos, photo_size


def read(place: Path) -> list[Entry]:
    folder = place.parent if describes_classes(place) else place
    if not folder.is_dir():
        return []
    photos = list(find_photos(folder)) or list(find_photos(_twin(folder, "labels", "images")))
    files = {photo: file for photo in photos if (file := _label_file(photo))}
    if not files:
        return []
    if len(files) < len(photos):
        log.warning("%s: photos with no label file count as background: %d", place, len(photos) - len(files))
    names, keypoints = _description(next(iter(files.values())).parent, folder)
    rows = {photo: _rows(file) for photo, file in files.items()}
    lengths = [len(numbers) for table in rows.values() for numbers in table.values()]
    # Outlines differ in length, but for the four corners of a turned box.
    if not keypoints and len(lengths) > 1 and len(set(lengths)) == 1 and lengths[0] > 6 and lengths[0] != 9:
        raise DataError(
            f"{place}: lines of {lengths[0]} numbers could be outlines or boxes with keypoints; "
            "for keypoints, give kpt_shape in data.yaml"
        )
    entries = []
    for photo in photos:
        size = photo_size(photo)
        marks = [_mark(where, row, size, names, keypoints) for where, row in rows.get(photo, {}).items()]
        entries.append(Entry(str(files.get(photo, photo)), photo, marks))
    return entries


def _twin(path: Path, old: str, new: str) -> Path:
    """`path` with its last folder called `old` replaced by `new`."""
    for above in (path, *path.parents):
        if above.name.lower() == old:
            twin = above.with_name(new.title() if above.name.istitle() else new) / path.relative_to(above)
            return twin if twin.exists() else path
    return path


def _label_file(photo: Path) -> Path | None:
    folders = _twin(photo.parent, "images", "labels"), photo.parent
    files = (folder / (photo.stem + suffix) for folder in folders for suffix in (".txt", ".TXT"))
    return next(filter(Path.is_file, files), None)


def _description(labels: Path, folder: Path) -> tuple[dict[int, str], bool]:
    """The classes' names, and whether lines end in keypoints, from the nearest file that says."""
    for near in (labels, *labels.parents[:2], folder):
        if not os.access(near, os.R_OK):
            continue
        found = filter(describes_classes, near.iterdir())
        for plain, path in sorted((path.suffix.lower() not in YAML, path) for path in found):  # YAML first.
            if plain:
                return dict(enumerate(line.strip() for line in lines_of(path) if line.strip())), False
            if "names" in (settings := _settings(path)):
                names = settings["names"]
                with reading(path):
                    pairs = names.items() if isinstance(names, dict) else enumerate(names)
                    return {int(key): name.strip() for key, name in pairs}, "kpt_shape" in settings
    return {}, False


def _settings(path: Path) -> dict[str, Any]:
    try:
        # BaseLoader keeps every value as text, so that a class called `no` or `1` stays so.
        settings = yaml.load("\n".join(lines_of(path)), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise DataError(f"{path}: cannot be read: {' '.join(str(error).split())}") from error
    return settings if isinstance(settings, dict) else {}


def _rows(path: Path) -> dict[str, list[float]]:
    rows = {}
    for number, line in enumerate(lines_of(path), 1):
        if words := line.partition("#")[0].split():
            with reading(where := f"{path}, line {number}"):
                rows[where] = [float(word) for word in words]
    return rows


def _mark(
    where: str, row: list[float], size: tuple[int, int], names: dict[int, str], keypoints: bool
) -> Mark:
    kind, *shares = row
    is_box = keypoints or len(shares) <= 5  # A fifth number is a detector's confidence.
    if not kind.is_integer() or len(shares) < 4 or (not is_box and len(shares) % 2):
        raise DataError(f"{where}: expected a class number, then centre x, centre y, width and height")
    if not all(-1 <= share <= 2 for share in (shares[:4] if is_box else shares)):
        raise DataError(f"{where}: YOLO's numbers are shares of the photo, from 0 to 1")
    if is_box:
        x, y, width, height = shares[:4]
        left, top = x - width / 2, y - height / 2
    else:
        left, top = min(shares[::2]), min(shares[1::2])
        width, height = max(shares[::2]) - left, max(shares[1::2]) - top
    box = left * size[0], top * size[1], width * size[0], height * size[1]
    return Mark(where, names.get(int(kind), str(int(kind))), box)
