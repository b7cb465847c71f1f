"""Which face of a photo is meant, and its descriptor."""

from numbers import Integral
from typing import NamedTuple

import numpy as np

from facelib.errors import NoFaceError, SettingError
from facelib.formats.cascades import load_cascade
from facelib.images import ImageLike, Pixels, as_grey, name_of
from facelib.scanning.detection import Face, detect
from facelib.verification.alignment import Cutout, Points
from facelib.verification.descriptor import by_layer, describe
from facelib.verification.histograms import Codes
from facelib.verification.landmarks import Landmarker

#: `None` for the most prominent face, a position in `detect(image)`, or a box (x, y, width, height).
Choice = int | Face | tuple[float, float, float, float] | None
SMALLEST_BOX = 12
LEAST_SEEN = 1 / 3  # The share of the patches that must lie inside the photo.
# Few windows fill a quarter of the photo's side, so there a lower score than usual is evidence enough.
PORTRAIT_SCORE = 3


class Subject(NamedTuple):
    """The face that was used, its five landmarks as x + iy, and how many other faces were seen."""

    face: Face
    landmarks: Points
    others: int


def prominence(face: Face, shape: tuple[int, ...]) -> float:
    """A face's width, halved when it is a quarter of the photo's diagonal from the middle."""
    away = np.hypot(face.x + (face.width - shape[1]) / 2, face.y + (face.height - shape[0]) / 2)
    return face.width / (1 + (4 * away / np.hypot(shape[0], shape[1])) ** 2)


def prominent_faces(grey: Pixels, threads: int | None = 1) -> list[Face]:
    """Faces, the most prominent first. Small ones cost most, so they are sought only if they could win."""
    side, usual, faces = min(grey.shape), load_cascade().min_score, []
    for least in sorted({max(24, side // 4), max(24, side // 16), 24}, reverse=True):
        found = detect(grey, min_size=least, min_score=min(PORTRAIT_SCORE, usual), threads=threads)
        faces = [face for face in found if face.score >= usual or face.width >= side / 4]
        if any(prominence(face, grey.shape) >= 1.15 * least for face in faces):
            break
    return sorted(faces, key=lambda face: -prominence(face, grey.shape))


def describe_photo(
    image: ImageLike, landmarker: Landmarker, choice: Choice = None, threads: int | None = 1
) -> tuple[Subject, Codes]:
    """Find the chosen face and its landmarks, and describe it."""
    grey = as_grey(image)
    face, others = _chosen(grey, choice, name_of(image), threads)
    cutout = Cutout(grey, face[:4])
    landmarks = landmarker.locate(cutout, face[:4])
    descriptor = describe(cutout, landmarks)
    if by_layer(descriptor[None])[0].any(axis=-1).mean() < LEAST_SEEN:
        raise NoFaceError(f"{name_of(image)}: too little of the face is in the photo")
    return Subject(face, landmarks, others), descriptor


def _chosen(grey: Pixels, choice: Choice, name: str, threads: int | None) -> tuple[Face, int]:
    if choice is None:
        if not (faces := prominent_faces(grey, threads)):
            raise NoFaceError(f"{name}: no face was found")
        return faces[0], len(faces) - 1
    if isinstance(choice, Integral):
        faces = detect(grey, threads=threads)
        if not 0 <= int(choice) < len(faces):
            raise NoFaceError(f"{name}: the face asked for is not among the {len(faces)} found")
        return faces[int(choice)], len(faces) - 1
    return _given(choice, grey.shape, name), 0


def _given(box: object, shape: tuple[int, ...], name: str) -> Face:
    try:
        x, y, width, height = map(round, box[:4])  # type: ignore[index]
    except (TypeError, ValueError, OverflowError, LookupError) as error:
        raise SettingError(
            f"a face is chosen by a number or by x, y, width and height, not {box!r}"
        ) from error
    inside = 0 <= x + width / 2 < shape[1] and 0 <= y + height / 2 < shape[0]
    if not inside or min(width, height) < SMALLEST_BOX or max(width, height) > 2 * max(shape):
        raise SettingError(f"{name}: the box {x, y, width, height} is too small for a face, or off the photo")
    return Face(x, y, width, height, getattr(box, "score", 0.0))
