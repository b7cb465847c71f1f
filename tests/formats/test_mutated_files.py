"""A damaged file gives a valid result or a one-line refusal: never a crash, a hang or a huge allocation."""

import io
import json
import random
import re
import tracemalloc
import zipfile
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from facelib import Cascade, FacelibError, detect, load_cascade, save_cascade
from facelib.features.families import FAMILIES
from facelib.formats.cascades import MAX_FILE_BYTES
from facelib.formats.labels import read_labels
from facelib.images import as_grey

ROUNDS = 100
NOISE = np.random.default_rng(0).integers(0, 256, (40, 48, 3), np.uint8)
ODD_WORDS = [
    b"",
    b"-1",
    b"0",
    b"1e308",
    b"1e999",
    b"NaN",
    b"9" * 400,
    b"null",
    b"[]",
    b"{}",
    b'"\\u0000"',
    b"true",
    b"\0",
]
ODD_NUMBERS = [0, -1, 1, 2, 255, -128, 2**15 - 1, -(2**15), 2**31, 2**63 - 1, -(2**63), 1e38, np.nan, np.inf]


def mutated(content, dice):
    start, end = sorted(dice.randrange(len(content)) for _ in range(2))
    word = dice.choice(list(re.finditer(rb'"[^"]*"|[\w.]+', content)))
    swapped = content[: word.start()] + dice.choice(ODD_WORDS) + content[word.end() :]
    flipped = content[:start] + dice.randbytes(1) + content[start + 1 :]
    cut, doubled = content[:start] + content[end:], content[:end] + content[start:]
    return dice.choice([swapped, swapped, swapped, flipped, flipped, content[:start], cut, doubled])


@contextmanager
def valid_or_refused(refusals):
    try:
        yield
    except FacelibError as error:
        assert "\n" not in str(error)
        refusals.append(error)


@contextmanager
def small_allocations():
    tracemalloc.start()
    try:
        yield
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < MAX_FILE_BYTES + (16 << 20)  # Reading a model reserves room for the largest allowed.


LABELS = {
    "coco": {
        "labels.json": json.dumps(
            {
                "images": [{"id": 1, "file_name": "a.png", "width": 48, "height": 40}],
                "annotations": [{"image_id": 1, "category_id": 1, "bbox": [4, 5, 20, 21], "iscrowd": 0}],
                "categories": [{"id": 1, "name": "sign"}],
            }
        )
    },
    "voc": {
        "a.xml": '<?xml version="1.0" encoding="utf-8"?><annotation><filename>a.png</filename><size><width>48'
        "</width><height>40</height></size><object><name>sign</name><bndbox><xmin>4</xmin><ymin>5</ymin>"
        "<xmax>24</xmax><ymax>26</ymax></bndbox></object></annotation>"
    },
    "yolo": {
        "a.txt": "0 0.5 0.5 0.2 0.3\n0 0.1 0.1 0.3 0.2 0.2 0.4\n",
        "data.yaml": "nc: 1\nnames:\n  0: sign\n",
    },
}


@pytest.mark.parametrize("form", LABELS)
def test_mutated_labels(form, tmp_path):
    Image.fromarray(NOISE).save(tmp_path / "a.png")
    dice, refusals = random.Random(0), []
    with small_allocations():
        for _ in range(ROUNDS):
            victim = dice.choice(list(LABELS[form]))
            for name, text in LABELS[form].items():
                (tmp_path / name).write_bytes(
                    mutated(text.encode(), dice) if name == victim else text.encode()
                )
            with valid_or_refused(refusals):
                for photo in read_labels(tmp_path):
                    assert (
                        photo.path.is_file()
                        and (photo.boxes[:, 2:] > 0).all()
                        and (abs(photo.boxes) < 99).all()
                    )
    assert 0 < len(refusals) < ROUNDS


def test_entities_that_multiply_are_refused(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    (tmp_path / "a.xml").write_text(
        f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><annotation>&e10;</annotation>'
    )
    with pytest.raises(FacelibError, match="cannot be read"):
        read_labels(tmp_path)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "GIF", "BMP", "WEBP", "PPM"])
def test_mutated_photos(kind, tmp_path):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.fromarray(NOISE[:6, :8]).save(file, kind, exif=exif)
    dice, refusals = random.Random(0), []
    for _ in range(ROUNDS):
        (tmp_path / "photo").write_bytes(mutated(file.getvalue(), dice))
        with valid_or_refused(refusals):
            assert as_grey(tmp_path / "photo").ndim == 2
    assert 0 < len(refusals) < ROUNDS


@pytest.fixture(params=[*["haar", "channels"], "channels and a look"])
def model_file(request, tmp_path):
    family, *looking = request.param.split()
    features = FAMILIES[family].random_features(np.random.default_rng(0), (24, 24), 4)
    children = [[1, 0], [-1, -2], [0, -1], [0, -1]]
    model = Cascade(family, (24, 24), features, np.zeros(4), children, np.ones(7), [2, 1, 1], [1, 2], [0, 0])
    if looking:
        look = load_cascade().second_look
        small = replace(look, steps=look.steps[:1], templates=look.templates[:2], votes=look.votes[-3:])
        model = replace(model, second_look=small)
    save_cascade(model, tmp_path / "model.npz")
    assert len(detect(NOISE, tmp_path / "model.npz")) > 0
    return tmp_path / "model.npz"


def try_model(path, refusals):
    with valid_or_refused(refusals):
        with small_allocations():
            model = load_cascade(path)
        for face in detect(NOISE, model, min_score=-np.inf):
            assert 0 <= face.x < face.x + face.width <= 48 and np.isfinite(face.score)


def test_mutated_model_bytes(model_file):
    """The archive is mutated, and so are the files in it, which their checksums would otherwise shield."""
    whole, dice, refusals = model_file.read_bytes(), random.Random(0), []
    with zipfile.ZipFile(model_file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for turn in range(ROUNDS):
        victim = dice.choice(list(members))
        with zipfile.ZipFile(model_file, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, mutated(content, dice) if name == victim else content)
        if turn % 3 == 0:
            model_file.write_bytes(mutated(whole, dice))
        try_model(model_file, refusals)
    assert 0 < len(refusals) < ROUNDS


def odd_array(array, dice):
    array = array.copy()
    target = array[dice.choice(array.dtype.names)] if array.dtype.names else array
    if dice.random() < 0.7 and target.dtype.kind != "U":
        with np.errstate(all="ignore"):
            target.flat[dice.randrange(target.size)] = np.array(dice.choice(ODD_NUMBERS)).astype(target.dtype)
        return array
    others = [
        array[None],
        array.ravel()[:-1],
        array.ravel()[0],
        np.zeros(array.shape, "U1"),
        np.zeros(array.shape, "V0"),
    ]
    return dice.choice(
        [*others, np.full(array.shape, dice.choice(ODD_NUMBERS)), np.array(dice.choice(ODD_NUMBERS))]
    )


@pytest.mark.filterwarnings("error")
def test_mutated_model_values(model_file):
    with np.load(model_file) as archive:
        arrays = dict(archive)
    dice, refusals = random.Random(0), []
    for _ in range(ROUNDS):
        victim = dice.choice([*arrays, *["features", "children"] * 4])
        np.savez(model_file, **{**arrays, victim: odd_array(arrays[victim], dice)})
        try_model(model_file, refusals)
    assert 0 < len(refusals) < ROUNDS
