"""Samples made from one picture of a flat object, such as a logo: turned in space and laid on backgrounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from facelib.errors import DataError, SettingError
from facelib.features.planes import Array, Size
from facelib.images import ImageLike, as_grey, name_of, opacity_of

DISTANCE = 3.0  # from the camera to the object, in its longer sides
FINE = 3  # samples are drawn this many times too large, then averaged
MAX_TILT = 1.5  # radians; at a right angle the object is a line
MAX_SAMPLE_PIXELS = 1_000_000_000


@dataclass(frozen=True)
class Distortion:
    """How far a sample may differ from the picture."""

    angles: tuple[float, float, float] = (1.1, 1.1, 0.5)  #: radians about x, y and the line of sight
    brightness: int = 40  #: grey levels, either way
    inverted: float = 0.0  #: the share of samples in negative
    key: int = 0  #: the picture's background grey, which also fills in where there are no backgrounds
    key_range: int = 80  #: greys this near to `key` are transparent, unless the picture marks its own


def samples_from(
    picture: ImageLike,
    count: int,
    window: Size = (24, 24),
    backgrounds: Sequence[ImageLike] = (),
    distortion: Distortion = Distortion(),
    seed: int = 0,
) -> Array:
    """Distorted copies of a picture as uint8 (count, height, width), which `train_cascade` takes as crops."""
    if count < 1 or min(window) < 1 or count * window[0] * window[1] > MAX_SAMPLE_PIXELS:
        raise SettingError(f"{count:,} samples of {window} is not 1 to {MAX_SAMPLE_PIXELS:,} pixels in all")
    rng, cutout = np.random.default_rng(seed), _cutout(picture, window, distortion)
    samples = np.empty((count, window[1], window[0]), np.uint8)
    order = rng.permutation(len(backgrounds))[:count].tolist() or [None]
    for turn, number in enumerate(order):  # Each background is decoded once.
        scene = None if number is None else Image.fromarray(as_grey(backgrounds[number]))
        for k in range(turn, count, len(order)):
            patch = Image.new("L", window, distortion.key)
            if scene is not None:
                x, y, width, height = _random_box(scene.size, window, 4, rng)
                patch = scene.resize(window, Image.Resampling.BILINEAR, (x, y, x + width, y + height))
            _lay(cutout, patch, (0, 0, *window), distortion, rng)
            samples[k] = np.asarray(patch)
    return samples


def scenes_from(
    picture: ImageLike,
    backgrounds: Sequence[ImageLike],
    window: Size,
    largest: float,
    distortion: Distortion,
    seed: int = 0,
) -> Iterator[tuple[Image.Image, tuple[int, int, int, int]]]:
    """The backgrounds in random order, each with one copy of 1 to `largest` windows in size, and its box."""
    rng = np.random.default_rng(seed)
    cutout = _cutout(picture, (8 * window[0], 8 * window[1]), distortion)
    for number in rng.permutation(len(backgrounds)):
        scene = Image.fromarray(as_grey(backgrounds[number])).copy()
        if scene.width >= window[0] and scene.height >= window[1]:
            box = _random_box(scene.size, window, largest, rng)
            _lay(cutout, scene, box, distortion, rng)
            yield scene, box


def _random_box(
    size: Size, window: Size, largest: float, rng: np.random.Generator
) -> tuple[int, int, int, int]:
    fitting = min(size[0] / window[0], size[1] / window[1])
    scale = min(fitting, rng.uniform(1, max(1, min(largest, 0.7 * fitting))))
    width, height = (max(1, int(scale * side)) for side in window)
    return int(rng.integers(size[0] - width + 1)), int(rng.integers(size[1] - height + 1)), width, height


def _cutout(picture: ImageLike, window: Size, distortion: Distortion) -> Image.Image:
    """The picture as grey and alpha, no finer than samples of this size can show."""
    if not all(0 <= angle < np.inf for angle in distortion.angles):
        raise SettingError(f"the angles must be radians of at least 0, not {distortion.angles}")
    grey, opacity = as_grey(picture), opacity_of(picture)
    cause = "it is wholly transparent"
    if opacity is None:
        solid = np.abs(np.arange(256) - distortion.key) > distortion.key_range
        opacity = (255 * solid).astype(np.uint8)[grey]
        cause = f"every grey in it is within {distortion.key_range} of {distortion.key}, and so transparent"
    if not opacity.any():
        raise DataError(f"{name_of(picture)}: {cause}")
    cutout = Image.fromarray(np.dstack([grey, opacity]))
    cutout.thumbnail((FINE * max(window),) * 2)
    return cutout


def _lay(
    cutout: Image.Image,
    scene: Image.Image,
    box: tuple[int, int, int, int],
    distortion: Distortion,
    rng: np.random.Generator,
) -> None:
    size = FINE * box[2], FINE * box[3]
    to_picture = np.linalg.inv(_view(cutout.size, size, distortion.angles, rng))
    coefficients = (to_picture / to_picture[2, 2]).ravel()[:8].tolist()
    turned = cutout.transform(size, Image.Transform.PERSPECTIVE, coefficients, Image.Resampling.BILINEAR)
    grey, alpha = turned.reduce(FINE).split()
    levels = np.arange(256)[:: -1 if rng.random() < distortion.inverted else 1]
    lift = rng.integers(-distortion.brightness, distortion.brightness + 1)
    scene.paste(grey.point(np.clip(levels + lift, 0, 255).tolist()), box[:2], alpha)


def _view(picture: Size, sample: Size, angles: tuple[float, float, float], rng: np.random.Generator) -> Array:
    """The 3×3 map from the picture to a sample, which the turned picture just fills."""
    pitch = min(angles[0], MAX_TILT) * rng.uniform(-1, 1)
    yaw = max(0, min(angles[1], MAX_TILT) - abs(pitch)) * rng.uniform(-1, 1)
    axes = Rotation.from_euler("xyz", [pitch, yaw, angles[2] * rng.uniform(-1, 1)]).as_matrix()[:, :2]
    (width, height), centre = picture, np.array(picture) / 2
    view = np.column_stack([axes, [0, 0, DISTANCE * max(picture)] - axes @ centre])
    corners = view @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
    seen = corners[:2] / corners[2]
    zoom = sample / np.ptp(seen, axis=1)
    return np.vstack([np.column_stack([np.diag(zoom), -zoom * seen.min(axis=1)]), [0, 0, 1]]) @ view
