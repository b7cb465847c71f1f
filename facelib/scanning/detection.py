"""`detect`: from a photo to one box for each face."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from facelib.cascade import Cascade
from facelib.drawing import preview
from facelib.errors import SettingError
from facelib.features.planes import Array, Size
from facelib.formats.cascades import ModelLike, load_cascade
from facelib.images import ImageLike, as_grey
from facelib.scanning.looking import boxes_of, look_again, poses_of
from facelib.scanning.merging import grouped, unnested
from facelib.scanning.pyramid import Level, Pyramid, pyramid
from facelib.scanning.scanner import Windows, scan
from facelib.second_look import final_scores

MIN_SCALE_FACTOR = 1.001
MAX_ENLARGEMENT = 4
MAX_GAIN = 8


class Face(NamedTuple):
    """A box inside the upright photo, in pixels from its top left corner. A higher score is a surer face."""

    x: int
    y: int
    width: int
    height: int
    score: float


class Faces(list[Face]):
    """The faces of one photo, best first. In Jupyter they show themselves on it."""

    def __init__(self, faces: Iterable[Face] = (), image: ImageLike | None = None) -> None:
        super().__init__(faces)
        self.image = image

    def _repr_jpeg_(self) -> bytes | None:
        return None if self.image is None else preview(self.image, self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Faces, (list(self),)  # A stored or sent result does not take the photo with it.


def detect(
    image: ImageLike,
    model: ModelLike = None,
    min_size: float | None = None,
    max_size: float | None = None,
    scale_factor: float | None = None,
    min_score: float | None = None,
    threads: int | None = None,
) -> Faces:
    """Find the faces in a photo, best first.

    Args:
        image: a path, a Pillow image, or an RGB or grey array.
        model: a `Cascade`, a model file, or "channels" (the default) or "haar".
        min_size: the narrowest box to look for, in pixels. The default is the model's window, 24 for faces.
            A smaller size enlarges the photo, by up to four times.
        max_size: the widest box to look for. The default is as wide as the photo allows.
        scale_factor: the ratio of each size tried to the last. The default is the model's.
        min_score: leave out boxes that score less. The default is the model's, and `-inf` keeps all.
        threads: the default is one for each core. The result is the same for any number.
    """
    cascade = load_cascade(model)
    check_settings(cascade, min_size, max_size, scale_factor, min_score)
    grey = as_grey(image, threads)
    levels = detection_levels(grey, cascade, min_size, max_size, scale_factor, threads)
    boxes, scores = merged_boxes(cascade, levels, scan(cascade, levels, threads), grey.shape, threads)
    kept = scores >= (cascade.min_score if min_score is None else min_score)
    rows = zip(clipped(boxes[kept], grey.shape).tolist(), scores[kept].tolist(), strict=True)
    return Faces((Face._make([*box, score]) for box, score in rows), image)


def check_settings(
    cascade: Cascade,
    min_size: float | None,
    max_size: float | None,
    scale_factor: float | None,
    min_score: float | None,
) -> None:
    """Refuse settings that `detect` cannot use."""
    given = {"min_size": min_size, "max_size": max_size, "scale_factor": scale_factor, "min_score": min_score}
    for name, value in given.items():
        if value is not None and (not isinstance(value, Real) or math.isnan(value)):
            raise SettingError(f"{name} must be a number, not {value!r}")
    if scale_factor is not None and not MIN_SCALE_FACTOR <= scale_factor < math.inf:
        raise SettingError(f"scale_factor must be at least {MIN_SCALE_FACTOR}, not {scale_factor}")
    least = cascade.window[0] / MAX_ENLARGEMENT
    if min_size is not None and not least <= min_size < math.inf:
        raise SettingError(f"min_size must be at least {least:g} for this model, not {min_size}")
    if max_size is not None and max_size < (smallest := min_size or cascade.window[0]):
        raise SettingError(f"max_size {max_size} is less than min_size {smallest}")


def detection_levels(
    grey: Array,
    cascade: Cascade,
    min_size: float | None = None,
    max_size: float | None = None,
    scale_factor: float | None = None,
    threads: int | None = 1,
) -> Pyramid:
    """The pyramid that `detect` scans."""
    width, height = cascade.window
    fitting = min(grey.shape[1] / width, grey.shape[0] / height)
    scale, scales = (min_size or width) / width, []
    # A window a little larger than the photo can still find a face that fills it.
    largest = min((max_size or math.inf) / width, 1.35 * fitting) if scale <= fitting else 0
    while scale <= largest:
        scales.append(scale)
        scale *= scale_factor or cascade.scale_factor
    source = _brightened(grey) if cascade.family == "channels" else grey
    levels = pyramid(source, cascade.window, scales, threads=threads)
    levels.widths = min_size or width, max_size or math.inf
    return levels


def _brightened(grey: Array) -> Array:
    """A dim or flat photo stretched by a whole gain, since channels take faint edges for noise."""
    darkest = grey.min()
    gain = min(MAX_GAIN, 255 // max(1, int(grey.max() - darkest)))
    return grey if gain == 1 else (grey - darkest) * np.uint8(gain)


def window_boxes(levels: list[Level], windows: Windows, window: Size, shape: tuple[int, ...]) -> Array:
    """Each window as (x, y, width, height) on the photo, whose array has this shape."""
    sizes = np.array([level.size for level in levels], float).reshape(-1, 2)
    scales = ((shape[1], shape[0]) / sizes)[windows.level]
    return np.concatenate([np.array([windows.x, windows.y]).T * scales, window * scales], axis=1)


def merged_boxes(
    cascade: Cascade, levels: Pyramid, windows: Windows, shape: tuple[int, ...], threads: int | None = None
) -> tuple[Array, Array]:
    """One box and one score for each face, best first, after the model's second look if it has one."""
    look = cascade.second_look
    boxes, scores = proposals(cascade, levels, windows, shape, look.least if look else 0)
    if look and len(boxes):
        poses, _, verdicts = look_again(look, levels.halvings, poses_of(boxes), threads)
        boxes, scores = settled_boxes(levels, poses), final_scores(look, verdicts, scores)
    return unnested(boxes, scores)


def settled_boxes(levels: Pyramid, poses: Array) -> Array:
    """The boxes after a second look, kept from `min_size` to `max_size`."""
    poses, (least, most) = poses.copy(), levels.widths
    poses[:, 2] = np.minimum(np.maximum(poses[:, 2], least), most)
    return boxes_of(poses)


def proposals(
    cascade: Cascade, levels: list[Level], windows: Windows, shape: tuple[int, ...], least: float = 0
) -> tuple[Array, Array]:
    """Group windows. Each votes with its squared margin over the last threshold (in a staged model, 1)."""
    margins = windows.score.astype(float) - float(cascade.stage_thresholds[-1])
    votes = np.maximum(margins**2, 1e-12) if cascade.soft else np.ones_like(margins)
    boxes, scores = grouped(window_boxes(levels, windows, cascade.window, shape), votes)
    return boxes[scores >= least], scores[scores >= least]


def clipped(boxes: Array, shape: tuple[int, ...]) -> Array:
    """Boxes in whole pixels, cut to the photo."""
    limit = np.array([shape[1], shape[0]])
    near = np.minimum(np.maximum(np.rint(boxes[:, :2]), 0), limit - 1)
    far = np.minimum(np.maximum(np.rint(boxes[:, :2] + boxes[:, 2:]), near + 1), limit)
    return np.concatenate([near, far - near], axis=1).astype(int)
