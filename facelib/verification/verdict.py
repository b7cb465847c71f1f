"""`verify`: from two photos, or many pairs of them, to verdicts."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from PIL import Image, ImageDraw, ImageFont

from facelib.batches import map_in_order
from facelib.drawing import draw_faces, encoded
from facelib.errors import DataError, ImageError, SettingError
from facelib.images import ImageLike
from facelib.scanning.detection import Face
from facelib.verification.alignment import Picture
from facelib.verification.subject import Choice, Subject
from facelib.verification.verifier import Verifier, VerifierLike, load_verifier

PANEL, CAPTION = 320, 40


@dataclass(frozen=True, eq=False)
class Verdict:
    """Whether two photos show one person. It is true in an `if` when they do, and draws itself in Jupyter.

    `score` is the model's log-likelihood ratio, and `same` says that it is above `threshold`, which the share
    `false_accept_rate` of different pairs passed in calibration. `faces` are the two faces that were
    used, and `subjects` adds their landmarks and the number of other faces seen.
    """

    same: bool
    score: float
    threshold: float
    false_accept_rate: float
    subjects: tuple[Subject, Subject] = field(repr=False)
    images: tuple[ImageLike, ImageLike] | None = field(default=None, repr=False)

    @property
    def faces(self) -> tuple[Face, Face]:
        return self.subjects[0].face, self.subjects[1].face

    def __bool__(self) -> bool:
        return self.same

    def __str__(self) -> str:
        return (
            f"{'Same person' if self.same else 'Different people'}: score {self.score:.1f}, "
            f"threshold {self.threshold:.1f} for {100 * self.false_accept_rate:g}% false accepts"
        )

    __repr__ = __str__

    def __reduce__(self) -> tuple[Any, ...]:
        # A stored or sent verdict does not take the photos with it.
        return Verdict, (self.same, self.score, self.threshold, self.false_accept_rate, self.subjects)

    def _repr_jpeg_(self) -> bytes | None:
        if self.images is None:
            return None
        sheet = Image.new("RGB", (2 * PANEL, PANEL + CAPTION), "white")
        for place, (image, face) in enumerate(zip(self.images, self.faces, strict=True)):
            panel = draw_faces(image, [face], PANEL - 8)
            sheet.paste(panel, (place * PANEL + (PANEL - panel.width) // 2, (PANEL - panel.height) // 2))
        font = ImageFont.load_default(18)
        ImageDraw.Draw(sheet).text((PANEL, PANEL + CAPTION / 2), str(self), "black", font, anchor="mm")
        return encoded(sheet, "JPEG")


class Comparison(NamedTuple):
    """One pair of a batch, with its `verdict` or, if a photo was refused, the `error`."""

    first: ImageLike
    second: ImageLike
    verdict: Verdict | None
    error: ImageError | None = None


def verify(
    first: ImageLike,
    second: ImageLike,
    *,
    model: VerifierLike = None,
    false_accept_rate: float | None = None,
    faces: tuple[Choice, Choice] = (None, None),
    threads: int | None = None,
) -> Verdict:
    """Say whether two photos show the same person. A photo with no face is refused, never called different.

    Args:
        first, second: each a path, a Pillow image, or an RGB or grey array.
        model: a `Verifier` or its file. The default is the shipped one.
        false_accept_rate: the share of different pairs to let through. The default is 0.01.
        faces: for each photo, a `Face` or a box (x, y, width, height), or a position in what `detect`
            returns. `None` takes the most prominent face: large, and near the middle.
        threads: for the detector. The result is the same for any number.
    """
    verifier = load_verifier(model)
    operating_point = _operating_point(verifier, false_accept_rate)
    if isinstance(faces, str) or not hasattr(faces, "__len__") or len(faces) != 2:
        raise SettingError(f"faces must hold one choice for each of the two photos, not {faces!r}")
    looks = verifier.look(first, faces[0], threads), verifier.look(second, faces[1], threads)
    return _verdict(verifier, operating_point, *looks, (first, second))


def verify_pairs(
    pairs: Iterable[tuple[ImageLike, ImageLike]],
    *,
    model: VerifierLike = None,
    false_accept_rate: float | None = None,
    workers: int | None = None,
) -> Iterator[Comparison]:
    """Verify many pairs, describing each photo once, and yield the comparisons in order as they come.

    A refused photo gives its pairs an `error`, and the batch carries on.
    """
    verifier = load_verifier(model)
    operating_point, listed = _operating_point(verifier, false_accept_rate), list(map(_two_photos, pairs))
    photos = {_key(photo): photo for pair in listed for photo in pair}

    def look(photo: ImageLike) -> tuple[Subject, Picture] | ImageError:
        try:
            return verifier.look(photo)
        except ImageError as error:
            return type(error)(str(error))  # The original's traceback holds the pixels.

    def comparisons() -> Iterator[Comparison]:
        coming, seen = zip(photos, map_in_order(look, photos.values(), workers), strict=True), {}
        for pair in listed:
            while any(_key(photo) not in seen for photo in pair):
                key, answer = next(coming)
                seen[key] = answer
            a, b = (seen[_key(photo)] for photo in pair)
            if isinstance(a, ImageError):
                yield Comparison(*pair, None, a)
            elif isinstance(b, ImageError):
                yield Comparison(*pair, None, b)
            else:
                yield Comparison(*pair, _verdict(verifier, operating_point, a, b, pair))

    return comparisons()


def _two_photos(pair: Any) -> tuple[ImageLike, ImageLike]:
    """The pair as a tuple. An array gives new views each time it is read, and `_key` needs them to last."""
    photos = tuple(pair) if isinstance(pair, Iterable) and not isinstance(pair, str) else (pair,)
    if len(photos) != 2:
        raise DataError(f"pairs must be a list of pairs, each of two photos, but one has {len(photos)}")
    return photos[0], photos[1]


def _key(photo: ImageLike) -> object:
    return os.fspath(photo) if isinstance(photo, str | os.PathLike) else id(photo)


def _operating_point(verifier: Verifier, rate: float | None) -> tuple[float, float]:
    return verifier.calibration.threshold(rate), float(rate or verifier.calibration.default_rate)


def _verdict(
    verifier: Verifier,
    operating_point: tuple[float, float],
    a: tuple[Subject, Picture],
    b: tuple[Subject, Picture],
    images: tuple[ImageLike, ImageLike],
) -> Verdict:
    score = float(verifier.scorer.pairs(a[1], b[1]))
    return Verdict(score > operating_point[0], score, *operating_point, (a[0], b[0]), images)
