"""The public data sets: found through the FACELIB_DATA variable, checked, and loaded.

They are published for research, so none comes with the library, and nothing here downloads one.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facelib.errors import DataError, MissingDataError, SettingError
from facelib.formats.labels import LabelledPhoto
from facelib.images import Pixels, as_grey


@dataclass(frozen=True)
class DataSet:
    """A folder called `folder` holds the set if it has `count` files that match `pattern`."""

    folder: str
    pattern: str
    count: int
    source: str


def _mirror(repository: str, folder: str) -> str:
    return f"the folder {folder} of https://github.com/{repository}"


_SLIDING_WINDOW = "lionelmessi6410/Face-Detection-with-a-Sliding-Window"
SETS = {
    "mit-cmu": DataSet(
        "mit-cmu", "*/*.png", 130, "http://vasc.ri.cmu.edu/idb/html/face/frontal_images/ (as PNG)"
    ),
    "fddb": DataSet("fddb", "FDDB-folds/*ellipseList.txt", 1, "http://vis-www.cs.umass.edu/fddb/"),
    "uiuc-cars": DataSet("uiuc-cars", "*/*.pgm", 1328, "https://cogcomp.seas.upenn.edu/Data/Car/"),
    "viola-jones-24": DataSet("viola-jones-24", "*faces.mat", 2, "Viola and Jones's 24×24 training windows"),
    "orl": DataSet("orl", "s*/*.pgm", 400, "the ORL (AT&T) Database of Faces"),
    "lfw": DataSet("lfw", "*/*.jpg", 13233, _mirror("Sai503/EECS-442-Final-Project", "lfw")),
    "lfw-lists": DataSet("lfw", "p*.txt", 6, "the pair and people lists of Labeled Faces in the Wild"),
    "mtfl": DataSet("mtfl", "*/*.jpg", 16461, _mirror("nieag/deepl18_project", "MTFL")),
    "mtfl-lists": DataSet(
        "mtfl-lists",
        "*ImageList.txt",
        2,
        "the lists of http://mmlab.ie.cuhk.edu.hk/archive/CNN_FacePoint.htm",
    ),
    "caltech-faces": DataSet(
        "caltech-faces", "*.jpg", 6713, _mirror(_SLIDING_WINDOW, "data/caltech_faces/Caltech_CropFaces")
    ),
    "backgrounds-seo": DataSet(
        "backgrounds-seo", "*.jpg", 3019, _mirror("sonots/tutorial-haartraining", "data/negatives")
    ),
    "backgrounds-scene15": DataSet(
        "backgrounds-scene15",
        "*/*/*.jpg",
        4485,
        _mirror("lionelmessi6410/Scene-Recognition-with-Bag-of-Words", "data"),
    ),
    "backgrounds-sun": DataSet(
        "backgrounds-sun", "*.jpg", 274, _mirror(_SLIDING_WINDOW, "data/train_non_face_scenes")
    ),
}
BACKGROUNDS = ("backgrounds-seo", "backgrounds-scene15", "backgrounds-sun")
BACKGROUNDS_WITH_FACES = (
    "Store/*",
    "test/Bedroom/image_0088.jpg",
    "test/Bedroom/image_0115.jpg",
    "market_outdoor_sun_bnshngjecrewktzn.jpg",
    *(f"neg-{number}.jpg" for number in ("0330", "0841", "1437", "3591", "3638", "4037", "4555")),
)


class Landmarked(NamedTuple):
    """Photos of one face each, and (photos, 5, 2) points: eyes, nose and mouth corners, left to right.

    A point is x, y, with the centre of the first pixel at 0, 0.
    """

    paths: list[Path]
    points: NDArray[np.float64]


class People(NamedTuple):
    """Photos, and the name of the person in each."""

    paths: list[Path]
    people: NDArray[np.str_]


class Pairs(NamedTuple):
    """Pairs of photos, whether each shows one person, and the fold that each belongs to."""

    first: list[Path]
    second: list[Path]
    same: NDArray[np.bool_]
    folds: NDArray[np.int64]


def find(name: str) -> Path:
    """The folder that holds a whole copy of a set, or a `MissingDataError` that says where to get it."""
    if name not in SETS:
        raise SettingError(f"no data set is called {name!r}; choose from {', '.join(SETS)}")
    wanted, state = SETS[name], "was not found"
    for root in filter(None, os.environ.get("FACELIB_DATA", "").split(os.pathsep)):
        folder = Path(root).expanduser() / wanted.folder
        count = len(_files(folder, wanted.pattern))
        if count >= wanted.count:
            return folder
        if count:
            state = f"is incomplete ({folder} has {count} of {wanted.count} files like {wanted.pattern})"
    raise MissingDataError(
        f"the data set {name} {state}: get {wanted.source}, put it in a folder called {wanted.folder}, "
        "and set FACELIB_DATA to the folder above that"
    )


def available(*names: str) -> bool:
    """Whether whole copies of all these sets are at hand."""
    try:
        return all(map(find, names))
    except MissingDataError:
        return False


def photos(name: str) -> list[Path]:
    """The files of a set such as `caltech-faces`, in order of name."""
    return _files(find(name), SETS[name].pattern)


def backgrounds(names: Sequence[str] = BACKGROUNDS) -> list[Path]:
    """Photos to mine for negatives, without those that are known to hold faces."""
    found = (path for name in names for path in photos(name))
    return [path for path in found if not any(map(path.match, BACKGROUNDS_WITH_FACES))]


def mtfl(parts: Sequence[Literal["net_7876", "AFLW", "lfw_5590"]] = ("net_7876", "AFLW")) -> Landmarked:
    """Faces with five landmarks. `lfw_5590` is for testing only: LFW and FDDB share its photos."""
    if isinstance(parts, str) or not set(parts) <= {"net_7876", "AFLW", "lfw_5590"}:
        raise SettingError(f"parts must be a list drawn from net_7876, AFLW and lfw_5590, not {parts!r}")
    root = find("mtfl")
    points: dict[str, NDArray[np.float64]] = {}
    if set(parts) - {"AFLW"}:
        for listing in photos("mtfl-lists"):
            with _rows(listing) as rows:
                points |= {row[0]: np.array(row[5:15], float).reshape(5, 2) for row in rows}
    with _rows(root / "testing.txt") as rows:
        points |= {row[0]: np.array(row[1:11], float).reshape(2, 5).T - 1 for row in rows}
    names = [name for part in parts for name in sorted(points) if name.startswith(part)]
    return Landmarked([root / name.replace("\\", "/") for name in names], np.array([*map(points.get, names)]))


def mit_cmu() -> list[LabelledPhoto]:
    """130 photos with 511 faces. Each box is a square set by the face's eyes and mouth."""
    labelled = []
    for folder in (find("mit-cmu") / part for part in ("test", "test-low", "newtest")):
        boxes: dict[str, list[list[float]]] = {path.name: [] for path in _files(folder, "*.png")}
        with _rows(folder / "groundtruth.txt") as rows:
            for name, *numbers in rows:
                points = np.array(numbers, float).reshape(6, 2)
                eyes, mouth = points[:2].mean(axis=0), points[4]
                side = 1.2 * (np.hypot(*(points[0] - points[1])) + np.hypot(*(eyes - mouth)))
                boxes[name].append([*(0.7 * eyes + 0.3 * mouth - side / 2), side, side])
        labelled += [LabelledPhoto(folder / name, np.array(faces)) for name, faces in boxes.items()]
    return labelled


def fddb(folds: Sequence[int] | None = None) -> list[LabelledPhoto]:
    """The given folds, counted from 1, or all that are at hand. Each box, turned, holds a face's ellipse."""
    root, labelled = find("fddb"), []
    named = [root / "FDDB-folds" / f"FDDB-fold-{fold:02}-ellipseList.txt" for fold in folds or ()]
    for listing in named or photos("fddb"):
        with _rows(listing) as rows:
            for (name,) in rows:
                ellipses = np.array([next(rows)[:5] for _ in range(int(next(rows)[0]))], float)
                tall, wide, angle, x, y = ellipses.T
                boxes = np.c_[x - wide, y - tall, 2 * wide, 2 * tall]
                path = root / "originalPics" / f"{name}.jpg"
                labelled.append(LabelledPhoto(path, boxes, angles=angle - np.pi / 2))
    return labelled


def uiuc_training() -> tuple[Pixels, Pixels]:
    """550 cars and 500 backgrounds, each 100 wide and 40 high."""
    folder = find("uiuc-cars") / "TrainImages"
    cars, others = (np.stack([*map(as_grey, _files(folder, f"{kind}-*.pgm"))]) for kind in ("pos", "neg"))
    return cars, others


def uiuc_cars(multi_scale: bool = True) -> list[LabelledPhoto]:
    """108 test photos with 139 cars of many sizes, or 170 with 200 cars of the training size."""
    root, ending, labelled = find("uiuc-cars"), "_Scale" if multi_scale else "", []
    with _rows(root / f"trueLocations{ending}.txt") as rows:
        for number, *places in rows:
            cars = [[*map(int, re.findall(r"-?\d+", place)), 100][:3] for place in places]
            boxes = np.array([(column, row, width, 0.4 * width) for row, column, width in cars])
            labelled.append(LabelledPhoto(root / f"TestImages{ending}" / f"test-{number[:-1]}.pgm", boxes))
    return labelled


def viola_jones() -> tuple[Pixels, Pixels]:
    """4,916 faces and 7,872 non-faces, 24×24. Near twins occur, so a random split flatters."""
    from scipy.io import loadmat

    root = find("viola-jones-24")
    faces, others = (loadmat(root / f"{stem}.mat")[stem].transpose(2, 0, 1) for stem in ("faces", "nonfaces"))
    return np.ascontiguousarray(faces, np.uint8), np.ascontiguousarray(others, np.uint8)


def orl() -> People:
    """Ten photos each of 40 people."""
    return _named_by_folder(photos("orl"))


def lfw(listing: Literal["people", "peopleDevTrain", "peopleDevTest"] = "people") -> People:
    """Every photo of the people on one of LFW's lists. `people` names them all."""
    root = find("lfw")
    with _rows(find("lfw-lists") / f"{listing}.txt") as rows:
        counts = {row[0]: int(row[1]) for row in rows if len(row) == 2}
    return _named_by_folder([_lfw_photo(root, name, n + 1) for name in counts for n in range(counts[name])])


def lfw_pairs(listing: Literal["pairs", "pairsDevTrain", "pairsDevTest"] = "pairs") -> Pairs:
    """One of LFW's lists of pairs. `pairs` has the ten folds of the test."""
    root = find("lfw")
    with _rows(find("lfw-lists") / f"{listing}.txt") as rows:
        fold_size = 2 * int(next(rows)[-1])
        pairs = [[row[0], row[1], row[0], row[2]] if len(row) == 3 else row for row in rows]
        return Pairs(
            [_lfw_photo(root, pair[0], int(pair[1])) for pair in pairs],
            [_lfw_photo(root, pair[2], int(pair[3])) for pair in pairs],
            np.array([pair[0] == pair[2] for pair in pairs]),
            np.arange(len(pairs)) // fold_size,
        )


def _lfw_photo(root: Path, name: str, number: int) -> Path:
    return root / name / f"{name}_{number:04}.jpg"


def _named_by_folder(paths: list[Path]) -> People:
    return People(paths, np.array([path.parent.name for path in paths]))


def _files(folder: Path, pattern: str) -> list[Path]:
    found = (path for path in folder.glob(pattern) if not path.name.startswith("."))
    return sorted(found, key=lambda path: path.as_posix())  # The same order on Windows.


@contextmanager
def _rows(path: Path) -> Iterator[Iterator[list[str]]]:
    """The words of each line that is not blank or a comment. A fault in using them names the file."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        yield (line.split() for line in lines if line.strip() and not line.startswith("#"))
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from error
    except (ValueError, LookupError, StopIteration) as error:
        raise DataError(f"{path}: not as published ({str(error) or 'cut short'})") from error
