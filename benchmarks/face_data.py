"""The faces and backgrounds that the shipped detectors learn from."""

import string
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from facelib import datasets
from facelib.compiled import thread_map
from facelib.images import as_grey
from facelib.training.inputs import TrainingSet
from facelib.training.jitter import Positives, cut_source
from facelib.training.mining import Background

WINDOW = 24, 24
SECOND_FACES = set(Path(__file__).with_name("second_faces.txt").read_text().splitlines()[1:])
CROP_BOX = np.array([6.5, 4.7, 23, 23])  # the same frame in one of Caltech's 36×36 crops
HEAD_SIDE = 96  # of a face's box in its head-and-shoulders background


def frames(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each face's box, roll in radians, and yaw, from its five landmarks.

    The yaw is how far the nose lies to the right of the face's midline, in eyes-to-mouth distances.
    """
    left_eye, right_eye, nose, left_corner, right_corner = ((points + 0.5) @ np.array([1, 1j])).T
    eyes, mouth = (left_eye + right_eye) / 2, (left_corner + right_corner) / 2
    height = abs(mouth - eyes)
    roll = np.angle(right_eye - left_eye + right_corner - left_corner + (mouth - eyes) / 1j)
    across = np.exp(1j * roll)
    yaw = ((nose - (eyes + mouth) / 2) / across).real / height
    # A turned face's eyes look closer together and lie off the middle of its head.
    side = 1.044 * (height + np.maximum(abs(right_eye - left_eye), 0.85 * height))
    centre = 0.7 * eyes + 0.3 * mouth - 0.5 * yaw * height * across
    return np.column_stack([centre.real - side / 2, centre.imag - side / 2, side, side]), roll, yaw


def training_set(
    turned: float, one_way: bool, people: bool = True, crops: float = 0, shades: float = 0
) -> TrainingSet:
    """Upright faces, where a well-turned one is drawn 1 + `turned` times as often as a frontal one.

    With `one_way`, those that look left are mirrored. `people` adds skin, hair, clothes and lettering to
    the backgrounds, which are otherwise mostly rooms and landscapes. Each of Caltech's small crops is drawn
    `crops` times as often as a frontal face. The share `shades` of the others is given sunglasses.
    """
    paths, points = datasets.mtfl()
    boxes, roll, yaw = frames(points)

    def read(k: int) -> tuple[np.ndarray, list[Background]]:
        grey = as_grey(paths[k])
        roomy = people and paths[k].parent.name == "net_7876" and paths[k].name not in SECOND_FACES
        face = in_sunglasses(grey, points[k], np.random.default_rng(k)) if k % 100 < 100 * shades else grey
        return cut_source(face, boxes[k], WINDOW, roll[k]), around(
            grey, boxes[k], paths[k].name
        ) if roomy else []

    sources, extras = zip(*thread_map(read, range(len(paths))), strict=True)
    sources = np.array(sources)
    if one_way:
        sources[yaw < 0] = sources[yaw < 0, :, ::-1]
    chances = 1 + turned * np.minimum(abs(yaw) / 0.3, 1.3) ** 2
    scenes = thread_map(lambda path: Background(as_grey(path), name=path.name), datasets.backgrounds())
    signs = lettered(scenes, 1200 if people else 0)
    if crops:
        small = datasets.photos("caltech-faces")
        sources = np.concatenate([sources, [cut_source(as_grey(path), CROP_BOX, WINDOW) for path in small]])
        paths, chances = [*paths, *small], np.append(chances, np.full(len(small), crops))
    names = np.array([path.name for path in paths])
    return TrainingSet(
        Positives(sources, chances, names), [*scenes, *signs, *(each for pair in extras for each in pair)]
    )


def in_sunglasses(grey: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A portrait with dark lenses painted over its eyes."""
    left, right = points[:2] @ np.array([1, 1j])
    rows, columns = np.indices(grey.shape)
    # In units of the eyes' distance, from the bridge of the nose, and folded so that one lens makes both.
    place = (columns + 1j * rows - (left + right) / 2) / (right - left)
    x, y = np.abs(place.real), place.imag
    width, height, tint, clearness = rng.uniform((0.38, 0.24, 0, 0), (0.48, 0.38, 50, 0.25))
    lenses = np.abs((x - 0.53) / width) ** 3 + np.abs((y - 0.06) / height) ** 3 < 1
    return np.where(lenses | (x < 1.05) & (np.abs(y + 0.08) < 0.04), tint + clearness * grey, grey).astype(
        np.uint8
    )


def around(grey: np.ndarray, box: np.ndarray, name: str) -> list[Background]:
    """A portrait as two backgrounds: ears, hair and neck upright, and the whole of it on its side or head.

    The whole is never upright, because it may hold other faces that have no label.
    """
    photo, (x, y, side, _) = Image.fromarray(grey), box
    crop = np.clip([x - 0.45 * side, y - 0.3 * side, x + 1.45 * side, y + 2.3 * side], 0, photo.size * 2)
    zoom = HEAD_SIDE / side
    head = photo.resize(
        np.rint((crop[2:] - crop[:2]) * zoom).astype(int).tolist(), Image.Resampling.BILINEAR, tuple(crop)
    )
    face = np.array([[x - crop[0], y - crop[1], side, side]]) * zoom
    return [
        Background(np.array(head), face, turns=(0, 0, 0, 2), name=name),
        Background(np.array(photo.reduce(2)), turns=(1, 2, 2, 3), name=name),
    ]


def lettered(scenes: list[Background], count: int) -> list[Background]:
    """Random letters and badges on enlarged, blurred pieces of scenes, like the logos behind a speaker."""
    rng, signs = np.random.default_rng(0), []
    fonts = [ImageFont.load_default(size) for size in (10, 13, 16, 20, 26, 34, 44)]
    letters = list(string.ascii_letters + 2 * string.digits + "@&%?")
    for number in range(count):
        scene = Image.fromarray(scenes[rng.integers(len(scenes))].pixels)
        piece = 0, 0, *(np.array(scene.size) * rng.uniform(0.05, 0.5))
        sign = scene.resize((256, 256), Image.Resampling.BILINEAR, piece)
        pen = ImageDraw.Draw(sign)
        for _ in range(22):
            x, y, paper, ink = rng.integers(256, size=4).tolist()
            if badge := rng.random() < 0.5:
                width, height = rng.uniform(8, 30) * np.array([1, rng.uniform(0.9, 1.3)])
                pen.ellipse(
                    (x - width, y - height, x + width, y + height),
                    paper if rng.random() < 0.7 else None,
                    ink,
                    int(rng.integers(4)),
                )
            rows = rng.choice(letters, (rng.integers(1, 3), rng.integers(1, 4 if badge else 7)))
            font, bold = fonts[rng.integers(4 if badge else 7)], int(rng.integers(2))
            pen.text((x, y), "\n".join(map("".join, rows)), ink, font, "mm", spacing=0, stroke_width=bold)
        sign = sign.rotate(rng.normal(0, 8), Image.Resampling.BILINEAR).filter(
            ImageFilter.GaussianBlur(rng.uniform(0.3, 1.8))
        )
        signs.append(Background(np.array(sign), turns=(0,), name=f"lettering {number}"))
    return signs
