"""The book's pictures and recorded results, read from the `data` folder of a clone.

`data/README.md` gives the source and terms of each picture.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from facelib.errors import DataError, SettingError
from facelib.images import Pixels, as_grey, as_rgb

Part = Literal["all", "train", "test"]

DATA = Path(__file__).parent.parent / "data"
SIDE = 24
COPIES = 4  # Jittered copies kept of each source face.
SOURCE_FACES = 1652
MIN_CONTRAST = 10  # A flatter window is too easy a non-face: its standard deviation gives it away.
MAX_NON_FACES = 1_000_000

PHOTOS = ("astronaut", "camera", "hopper", "obama", "obama-speaking", "obama-standing", "biden", "montage")
TRAIN_BACKGROUNDS = ("brick", "cat", "cell", "clock", "coffee", "galaxies", "grass", "retina", "text")
TEST_BACKGROUNDS = ("gravel", "rocket", "tissue")
BACKGROUNDS = TRAIN_BACKGROUNDS + TEST_BACKGROUNDS


@dataclass(frozen=True, eq=False)
class Windows:
    """Grey 24×24 windows, with labels of +1 for a face and -1 for anything else.

    Windows with the same number in `sources` were cut from one face, or from one background photo.
    Index it with a slice, a mask or positions to get some of them.
    """

    pixels: Pixels
    labels: NDArray[np.int64]
    sources: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: Any) -> "Windows":
        which = [which] if isinstance(which, Integral) else which
        return Windows(self.pixels[which], self.labels[which], self.sources[which])

    def __repr__(self) -> str:
        return f"Windows({(self.labels > 0).sum():,} faces, {(self.labels < 0).sum():,} non-faces)"

    @property
    def faces(self) -> Pixels:
        return self.pixels[self.labels > 0]

    @property
    def non_faces(self) -> Pixels:
        return self.pixels[self.labels < 0]


def train_test(faces: int = 5000, non_faces: int = 10_000, seed: int = 0) -> tuple[Windows, Windows]:
    """That many windows in all: three quarters to train on and a quarter to test on, each shuffled.

    No source face or background photo is on both sides, and each keeps its side whatever the seed.
    """
    _check_count(faces, SOURCE_FACES * COPIES, "faces")
    _check_count(non_faces, MAX_NON_FACES, "non-faces")
    return (
        windows(faces - faces // 4, non_faces - non_faces // 4, "train", seed),
        windows(faces // 4, non_faces // 4, "test", seed),
    )


def windows(faces: int, non_faces: int, part: Part = "train", seed: int = 0) -> Windows:
    """That many faces and non-faces from one side of the split, shuffled together."""
    both = face_windows(faces, part, seed), non_face_windows(non_faces, part, seed)
    joined = Windows(
        np.concatenate([some.pixels for some in both]),
        np.concatenate([some.labels for some in both]),
        np.concatenate([some.sources for some in both]),
    )
    return joined[np.random.default_rng(seed).permutation(len(joined))]


def face_windows(count: int | None = None, part: Part = "all", seed: int = 0) -> Windows:
    """Faces, by default all. Each source face comes once, in random order, before any comes twice."""
    sheet = _tiles(_file("faces/windows.png"), SIDE, SIDE).reshape(SOURCE_FACES, COPIES, SIDE, SIDE)
    every = np.arange(SOURCE_FACES)
    sources = np.random.default_rng(seed).permutation(_side(part, every[every % 4 < 3], every[3::4]))
    count = _check_count(len(sources) * COPIES if count is None else count, len(sources) * COPIES, "faces")
    copy, position = np.divmod(np.arange(count), len(sources))
    return Windows(sheet[sources[position], copy], np.full(count, 1), sources[position])


def non_face_windows(count: int = 10_000, part: Part = "all", seed: int = 0) -> Windows:
    """Windows cut at random places and scales from the background photos, each photo in turn."""
    count = _check_count(count, MAX_NON_FACES, "non-faces")
    photos = backgrounds(part)
    pixels, sources = np.empty((count, SIDE, SIDE), np.uint8), np.empty(count, np.int64)
    for turn, (name, photo) in enumerate(photos.items()):
        number, share = BACKGROUNDS.index(name), slice(turn, None, len(photos))
        pixels[share] = _cut(photo, len(pixels[share]), np.random.default_rng([seed, number]))
        sources[share] = SOURCE_FACES + number
    return Windows(pixels, np.full(count, -1), sources)


def backgrounds(part: Part = "all") -> dict[str, Pixels]:
    """Grey photos with no human face in them, by name."""
    names = _side(part, TRAIN_BACKGROUNDS, TEST_BACKGROUNDS)
    return {name: as_grey(_file(f"backgrounds/{name}.png")) for name in names}


def photo_path(name: str) -> Path:
    """The file of one of the `PHOTOS`."""
    if name not in PHOTOS:
        raise DataError(f"there is no sample photo {name!r}; choose from {', '.join(PHOTOS)}")
    return _file(f"photos/{name}.jpg")


def photo(name: str, colour: bool = False) -> Pixels:
    """One of the `PHOTOS`, in grey or in RGB."""
    return as_rgb(photo_path(name)) if colour else as_grey(photo_path(name))


def orl_faces() -> tuple[Pixels, NDArray[np.int64]]:
    """The ORL faces, ten photos of each of 40 people, as (400, 112, 92) pixels and each one's person."""
    return _tiles(_file("faces/orl.png"), 112, 92), np.arange(40).repeat(10)


def lfw_vectors(part: Part = "train", numbers: int = 200) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """One side of LFW's development split, as unit vectors of up to 200 numbers and each one's person."""
    with np.load(_file("lfw-development.npz")) as file:
        rows = np.array(_side(part, np.flatnonzero(file["train"]), np.flatnonzero(~file["train"])))
        vectors, people = file["codes"][rows, :numbers].astype(float), file["people"][rows].astype(np.int64)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True), people


def recorded(name: str) -> dict[str, Any]:
    """The figures that `python -m benchmarks.<name>` recorded."""
    return json.loads(_file(f"results/{name}.json").read_text(encoding="utf-8"))


def _file(name: str) -> Path:
    if not (DATA / "faces/windows.png").exists():
        raise DataError(
            "the book's samples are not installed with the library: clone the book, "
            "and run `pip install --editable .` in the clone"
        )
    if not (DATA / name).exists():
        raise DataError(f"{DATA / name}: no such file among the book's data")
    return DATA / name


def _tiles(path: Path, height: int, width: int) -> Pixels:
    sheet = as_grey(path)
    return sheet.reshape(len(sheet) // height, height, -1, width).swapaxes(1, 2).reshape(-1, height, width)


def _side(part: Part, train: Any, test: Any) -> Sequence[Any]:
    if part not in ("all", "train", "test"):
        raise SettingError(f"part must be 'all', 'train' or 'test', not {part!r}")
    return {"all": [*train, *test], "train": train, "test": test}[part]


def _check_count(count: int, most: int, what: str) -> int:
    if not isinstance(count, Integral) or not 0 <= count <= most:
        raise SettingError(f"the number of {what} must be a whole number from 0 to {most:,}, not {count!r}")
    return int(count)


def _cut(photo: Pixels, count: int, random: np.random.Generator) -> Pixels:
    """Windows that are not flat, from the photo shrunk by up to eight times, turned and mirrored."""
    picture, levels = Image.fromarray(photo), []
    for factor in (1, 1.5, 2, 3, 4, 6, 8):
        size = int(picture.width / factor), int(picture.height / factor)
        if min(size) >= 2 * SIDE:
            level = np.asarray(picture.resize(size, Image.Resampling.BILINEAR))
            views = [np.rot90(side, turns) for side in (level, level.T) for turns in range(4)]
            levels += [sliding_window_view(view, (SIDE, SIDE)) for view in views]
    found = [np.empty((0, SIDE, SIDE), np.uint8)]
    while sum(map(len, found)) < count:
        drawn = np.concatenate([level[*random.integers(level.shape[:2], size=(16, 2)).T] for level in levels])
        wide = drawn.reshape(len(drawn), -1).astype(np.int64)
        spread = SIDE**2 * (wide * wide).sum(axis=1) - wide.sum(axis=1) ** 2
        found.append(random.permutation(drawn[spread > (SIDE**2 * MIN_CONTRAST) ** 2]))
    return np.concatenate(found)[:count]
