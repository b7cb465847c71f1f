"""Turning and scaling a face into a standard frame.

A point is the complex number x + iy, so that turning and scaling are one multiplication.
The centre of a photo's first pixel is 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facelib.compiled import inlined, kernel
from facelib.images import Pixels
from facelib.integral import fill_sums

Points = NDArray[np.complex128]
Picture = NDArray[np.float32]
Box = tuple[float, float, float, float]

#: The average face: eye, eye, nose and the mouth's corners, left first, in units of the eyes' distance.
TEMPLATE = np.array([-0.5, 0.5, 0.6j, -0.42 + 1.05j, 0.42 + 1.05j])
#: A larger face is first shrunk by a whole factor, which bounds the work and the table's sums.
SIDE_TO_KEEP = 192


class Frame(NamedTuple):
    """Where the template lies in a photo: its point z is at `origin + unit * z`."""

    origin: complex
    unit: complex

    def to_photo(self, points: Points) -> Points:
        return self.origin + self.unit * points

    def from_photo(self, points: Points) -> Points:
        return (points - self.origin) / self.unit


# The nose sticks out, so it moves when the head turns, and has no say in the frame.
_SAY = np.array([1, 1, 0, 1, 1]) / 4
_CENTRE = TEMPLATE @ _SAY
_FIT = _SAY * np.conj(TEMPLATE - _CENTRE) / (_SAY @ abs(TEMPLATE - _CENTRE) ** 2)


def frame_of(landmarks: Points) -> Frame:
    """The turn, scale and shift that lay the template closest to the eyes and mouth, by least squares."""
    unit = complex(landmarks @ _FIT)
    return Frame(complex(landmarks @ _SAY - unit * _CENTRE), unit)


def mirrored(landmarks: Points) -> Points:
    """The landmarks of the face reflected in x = 0, again left first."""
    return -np.conj(landmarks[..., [1, 0, 2, 4, 3]])


class Cutout:
    """The surroundings of one face as an integral image, from which it can be drawn at any size."""

    def __init__(self, grey: Pixels, box: Box) -> None:
        x, y, width, height = box
        side = max(width, height)
        left, top = max(int(x - side * 0.8), 0), max(int(y - side * 0.8), 0)
        pixels = grey[top : int(y + height + side * 0.8) + 1, left : int(x + width + side * 0.8) + 1]
        self.corner, self.shrink = complex(left, top), max(int(side // SIDE_TO_KEEP), 1)
        self.photo_shape = grey.shape
        if self.shrink > 1:
            pixels = np.asarray(Image.fromarray(pixels).reduce(self.shrink))
        self.table = np.empty((pixels.shape[0] + 1, pixels.shape[1] + 1), np.int32)
        fill_sums(np.array(pixels, order="C"), self.table)

    def room(self, points: Points) -> NDArray[np.float64]:
        """How far each point is from the photo's nearest edge, in pixels; negative outside it."""
        (height, width), x, y = self.photo_shape, points.real, points.imag
        return np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))

    def draw(self, frame: Frame, first: complex, eye_distance: float, shape: tuple[int, int]) -> Picture:
        """The face upright, eyes `eye_distance` pixels apart, from the template's point `first`."""
        start = (frame.origin + frame.unit * first - self.corner + 0.5 + 0.5j) / self.shrink
        picture = np.empty(shape, np.float32)
        _resample(self.table, start, frame.unit / (eye_distance * self.shrink), picture)
        return picture


@inlined
def _between_entries(table: NDArray[np.int32], x: float, y: float) -> float:
    """The integral image at a fractional position. Interpolating it is exact, as pixels are flat."""
    column, row = np.uint32(x), np.uint32(y)
    across, down = x - column, y - row
    right, below = np.uint32(column + 1), np.uint32(row + 1)
    upper = table[row, column] + across * (table[row, right] - table[row, column])
    lower = table[below, column] + across * (table[below, right] - table[below, column])
    return upper + down * (lower - upper)


@kernel
def _resample(table: NDArray[np.int32], start: complex, step: complex, picture: Picture) -> None:
    """Give each pixel the mean of a square of its own size. Past the photo's edge, the edge repeats."""
    height, width = table.shape[0] - 1 - 1e-6, table.shape[1] - 1 - 1e-6
    side = min(max(1.0, abs(step)), width, height)
    for row in range(picture.shape[0]):
        for column in range(picture.shape[1]):
            centre = start + step * complex(column, row)
            x = min(max(0.0, centre.real - side / 2), width - side)
            y = min(max(0.0, centre.imag - side / 2), height - side)
            total = _between_entries(table, x + side, y + side) - _between_entries(table, x, y + side)
            total -= _between_entries(table, x + side, y) - _between_entries(table, x, y)
            picture[row, column] = max(total, 0.0) * (1 / side**2)  # Rounding can take black below 0.
