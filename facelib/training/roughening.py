"""What printing, scanning and cheap cameras do to a photo. Portraits that are collected to train lack it."""

import io

import numpy as np
from PIL import Image, ImageFilter

from facelib.features.planes import Array


def roughened(grey: Array, rng: np.random.Generator) -> Array:
    """The photo after one mishap, drawn at random."""
    mishaps = _compressed, _grainy, _sharpened, _clipped, _smeared, _sketched
    mishap = mishaps[rng.choice(len(mishaps), p=[0.25, 0.25, 0.15, 0.15, 0.1, 0.1])]
    return np.clip(mishap(grey, rng), 0, 255).astype(np.uint8)


def _filtered(grey: Array, how: ImageFilter.Filter) -> Array:
    return np.asarray(Image.fromarray(grey).filter(how), np.float32)


def _compressed(grey: Array, rng: np.random.Generator) -> Array:
    file = io.BytesIO()
    Image.fromarray(grey).save(file, "JPEG", quality=int(rng.integers(15, 70)))
    return np.asarray(Image.open(file))


def _grainy(grey: Array, rng: np.random.Generator, most: float = 9) -> Array:
    return grey + rng.uniform(most / 4, most) * rng.standard_normal(grey.shape, np.float32)


def _sharpened(grey: Array, rng: np.random.Generator) -> Array:
    return _filtered(grey, ImageFilter.UnsharpMask(rng.uniform(1, 3), int(rng.integers(80, 250)), 0))


def _clipped(grey: Array, rng: np.random.Generator) -> Array:
    black, white = rng.uniform(0, 90), rng.uniform(140, 255)
    return (grey - np.float32(black)) * 255 / (white - black)


def _smeared(grey: Array, rng: np.random.Generator) -> Array:
    return _grainy(_filtered(grey, ImageFilter.GaussianBlur(rng.uniform(0.6, 1.5))), rng, most=4)


def _sketched(grey: Array, rng: np.random.Generator) -> Array:
    """Ink wherever the photo is darker than its surroundings."""
    around = _filtered(grey, ImageFilter.GaussianBlur(rng.uniform(1, 2.5)))
    return 230 + rng.uniform(3, 8) * np.minimum(grey - around + 2, 0)
