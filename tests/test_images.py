import io
import os
import subprocess
import sys
import tracemalloc

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageOps

from facelib import images, samples
from facelib.errors import ImageError
from facelib.images import as_grey, as_rgb, find_photos, grey_from_colour, photo_size

RGB = samples.photo("hopper", colour=True)[::3, ::3].copy()
GREY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)
PHOTO = Image.fromarray(RGB)


def encoded(picture, kind, **options):
    file = io.BytesIO()
    if kind == "HEIF":
        pillow_heif.from_pillow(picture).save(file, quality=95, **options)
    else:
        picture.save(file, kind, **options)
    return file.getvalue()


def saved(folder, content, name="photo"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)
    return folder / name


def turned_by(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def difference(pixels, expected=GREY):
    assert pixels.shape == expected.shape
    assert pixels.dtype == np.uint8 and pixels.flags.c_contiguous and pixels.flags.writeable
    return np.abs(pixels.astype(int) - expected).mean()


def test_grey_is_opencvs_for_every_colour():
    every = np.arange(2**24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)
    assert np.array_equal(grey_from_colour(every, bgr=True), cv2.cvtColor(every, cv2.COLOR_BGRA2GRAY))
    assert np.array_equal(as_grey(every[..., :3]), cv2.cvtColor(every, cv2.COLOR_RGBA2GRAY))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 70), st.just(3))))
def test_file_pillow_image_and_array_give_the_same_grey(pixels):
    expected = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    picture = Image.open(io.BytesIO(encoded(Image.fromarray(pixels), "PNG")))
    assert difference(as_grey(picture), expected) == difference(as_grey(pixels), expected) == 0


FILES = {
    "png": (lambda: encoded(PHOTO, "PNG"), 0),
    "bmp": (lambda: encoded(PHOTO, "BMP"), 0),
    "pgm": (lambda: encoded(Image.fromarray(GREY), "PPM"), 0),
    "16-bit pgm": (lambda: encoded(Image.fromarray(GREY * np.uint16(257)), "PPM"), 0),
    "16-bit png": (lambda: encoded(Image.fromarray(GREY * np.uint16(257)), "PNG"), 0),
    "16-bit colour png": (lambda: cv2.imencode(".png", RGB[..., ::-1] * np.uint16(257))[1].tobytes(), 0),
    "16-bit tiff": (lambda: encoded(Image.fromarray(GREY * np.uint16(257)), "TIFF"), 0),
    "12-bit tiff": (lambda: encoded(Image.fromarray(GREY * np.uint16(16)), "TIFF"), 0.5),
    "float tiff": (lambda: encoded(Image.fromarray(GREY / np.float32(255)), "TIFF"), 0),
    "lzw tiff": (lambda: encoded(PHOTO, "TIFF", compression="tiff_lzw"), 0),
    "two-page tiff": (lambda: encoded(PHOTO, "TIFF", save_all=True, append_images=[PHOTO.rotate(90)]), 0),
    "two-frame gif": (lambda: encoded(PHOTO, "GIF", save_all=True, append_images=[PHOTO.rotate(90)]), 3),
    "phone mpo": (
        lambda: encoded(PHOTO, "MPO", save_all=True, append_images=[PHOTO.rotate(90)], quality=95),
        2,
    ),
    "opaque rgba": (lambda: encoded(PHOTO.convert("RGBA"), "PNG"), 0),
    "opaque grey": (lambda: encoded(Image.fromarray(GREY).convert("LA"), "PNG"), 0),
    "palette": (lambda: encoded(PHOTO.quantize(), "PNG"), 3),
    "jpeg": (lambda: encoded(PHOTO, "JPEG", quality=95), 2),
    "progressive": (lambda: encoded(PHOTO, "JPEG", quality=95, progressive=True), 2),
    "cmyk": (lambda: encoded(PHOTO.convert("CMYK"), "JPEG", quality=95), 2),
    "broken exif": (lambda: encoded(PHOTO, "JPEG", quality=95, exif=b"Exif\0\0nonsense"), 2),
    "webp": (lambda: encoded(PHOTO, "WEBP", quality=95), 2),
    "avif": (lambda: encoded(PHOTO, "AVIF", quality=95, speed=10), 2),
    "heic": (lambda: encoded(PHOTO, "HEIF"), 2),
    "jpeg 2000": (lambda: encoded(PHOTO, "JPEG2000"), 0),
}


@pytest.mark.parametrize("form", FILES)
def test_each_form_of_file_gives_the_same_pixels(form, tmp_path):
    make, tolerance = FILES[form]
    path = saved(tmp_path, make())
    assert difference(as_grey(path)) <= tolerance
    assert difference(as_grey(as_rgb(path)), as_grey(path)) == 0
    assert photo_size(path) == PHOTO.size
    assert list(find_photos(tmp_path)) == [path]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("form", FILES)
@pytest.mark.parametrize("share", [0.01, 0.3])
def test_a_file_cut_short_is_refused(form, share, tmp_path):
    whole = FILES[form][0]()
    with pytest.raises(ImageError, match=r"^\S*cut\.jpg: [^\n]*(cut short|damaged)[^\n]*$"):
        as_grey(saved(tmp_path, whole[: int(share * len(whole))], "cut.jpg"))


@pytest.mark.parametrize("form", ["jpeg", "progressive", "png"])
def test_a_download_that_stopped_and_left_zeros_is_refused(form, tmp_path):
    whole = FILES[form][0]()
    assert difference(as_grey(saved(tmp_path, whole + bytes(100_000)))) < 2
    with pytest.raises(ImageError, match="cut short"):
        as_grey(saved(tmp_path, whole[: len(whole) // 2] + bytes(100_000)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_come_upright(kind, orientation, tmp_path, monkeypatch):
    monkeypatch.setattr(images, "STRIP_PIXELS", 1000)
    small = PHOTO.resize((64, 80))
    reference = Image.open(io.BytesIO(encoded(small, "PNG", exif=turned_by(orientation))))
    upright = np.asarray(ImageOps.exif_transpose(reference))
    path = saved(tmp_path, encoded(small, kind, exif=turned_by(orientation).tobytes()))
    assert difference(as_grey(path), as_grey(upright)) < 7
    assert difference(as_rgb(Image.open(path)), upright) < 9
    assert photo_size(path) == upright.shape[1::-1]


@pytest.mark.parametrize("name", ["a b (1).JPG", "фото 顔 é.jpg", "wrong.png", "none", "dots.in.name"])
def test_the_name_does_not_matter(name, tmp_path):
    assert difference(as_grey(str(saved(tmp_path, encoded(PHOTO, "BMP"), name)))) == 0


def test_transparency_is_laid_over_white(tmp_path):
    rgba = np.dstack([RGB, np.broadcast_to(np.linspace(0, 255, RGB.shape[1]).astype(np.uint8), GREY.shape)])
    over_white = Image.alpha_composite(Image.new("RGBA", PHOTO.size, "white"), Image.fromarray(rgba))
    for form in rgba, rgba / 255, saved(tmp_path, encoded(Image.fromarray(rgba), "PNG")):
        assert difference(as_rgb(form), np.asarray(over_white)[..., :3]) < 0.01
    keyed = saved(tmp_path, encoded(Image.new("P", (5, 5)), "GIF", transparency=0))
    assert (as_grey(keyed) == 255).all()


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


ARRAYS = {
    "float 0-1": RGB / 255,
    "float16 0-1": (RGB / 255).astype(np.float16),
    "float 0-255": RGB.astype(np.float32),
    "uint16": RGB * np.uint16(257),
    "big-endian": (GREY * np.uint16(257)).astype(">u2"),
    "bytes in uint16": GREY.astype(np.uint16),
    "int64": RGB.astype(np.int64),
    "one channel": GREY[..., None],
    "grey and alpha": np.dstack([GREY, np.full_like(GREY, 255)]),
    "rgba": np.dstack([RGB, np.full_like(GREY, 255)]),
    "0-255 with alpha 1": np.dstack([RGB, np.ones(GREY.shape)]),
    "read-only": read_only(RGB),
    "read-only grey": read_only(GREY),
    "strided": RGB.repeat(2, axis=1)[:, ::2],
    "reversed channels": RGB[..., ::-1].copy()[..., ::-1],
    "fortran": np.asfortranarray(RGB),
    "fortran grey": np.asfortranarray(GREY),
}


@pytest.mark.parametrize("form", ARRAYS)
def test_each_form_of_array_gives_the_same_pixels_and_is_left_alone(form):
    array = ARRAYS[form]
    before, writeable = array.copy(), array.flags.writeable
    assert difference(as_grey(array)) == difference(as_grey(as_rgb(array))) == 0
    assert np.array_equal(array, before) and array.flags.writeable == writeable


def test_booleans_are_black_and_white_and_overshoot_is_clipped():
    assert as_grey(np.array([[True, False]])).tolist() == [[255, 0]]
    assert as_grey(Image.fromarray(np.array([[True, False]]))).tolist() == [[255, 0]]
    assert as_grey(np.array([[-0.04, 0.2, 1.06]])).tolist() == [[0, 51, 255]]


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "not None"),
        (b"bytes", "not bytes"),
        (np.full((9, 9), np.nan), "NaN"),
        (np.full((9, 9, 4), np.inf), "infinite"),
        (np.zeros((0, 9)), "no pixels"),
        (Image.new("L", (0, 0)), "no pixels"),
        (RGB.transpose(2, 0, 1), "channels last"),
        (RGB[None], "shape"),
        (GREY[0], "shape"),
        (GREY / 127.5 - 1, "values run from"),
        (GREY * 1e6, "values run from"),
        (GREY.astype(complex), "not real"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "250 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_image_is_refused(image, cause):
    with pytest.raises(ImageError, match=cause):
        as_grey(image)


def test_what_is_no_photo_is_refused_by_name(tmp_path):
    cases = {
        tmp_path / "missing.jpg": "No such file",
        tmp_path: "a folder",
        saved(tmp_path, b"", "empty.jpg"): "empty",
        saved(tmp_path, b"<!doctype html>", "page.jpg"): "not a photo",
        saved(tmp_path, b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "program.eps"): "not a photo",
        saved(tmp_path, encoded(PHOTO, "TIFF"), "camera.NEF"): "raw",
        saved(tmp_path, b"P5 30000 30000 255 ", "header-only.pgm"): "250 megapixels",
    }
    for path, cause in cases.items():
        with pytest.raises(ImageError) as refusal:
            as_grey(path)
        assert str(refusal.value).startswith(f"{path}: ") and cause in str(refusal.value)


@pytest.mark.filterwarnings("error")
def test_the_limit_is_ours_and_pillows_is_left_as_it_was(tmp_path):
    usual = Image.MAX_IMAGE_PIXELS
    assert photo_size(saved(tmp_path, b"P5 16320 12240 255 ")) == (16320, 12240)
    assert usual == Image.MAX_IMAGE_PIXELS


def test_a_large_array_is_converted_without_a_wide_copy():
    large = np.broadcast_to(np.array([0.2, 0.4, 0.6]), (4000, 5000, 3))
    tracemalloc.start()
    grey = as_grey(large)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * grey.nbytes and (grey == 93).all()


def test_the_walk_finds_each_photo_once_in_order(tmp_path):
    photo = encoded(PHOTO, "JPEG")
    wanted = ["B.JPG", "a/deep/x.jpeg", "a/no-extension", "bad.png", "z.jpg"]
    for name in [*wanted, ".hidden.jpg", "._z.jpg", ".cache/y.jpg"]:
        saved(tmp_path, b"broken" if "bad" in name else photo, name)
    saved(tmp_path, b"P1 is the first item", "notes.txt")
    if os.name == "posix":
        (tmp_path / "a/loop").symlink_to(tmp_path)
        os.mkfifo(tmp_path / "pipe")
    assert [path.relative_to(tmp_path).as_posix() for path in find_photos(tmp_path)] == wanted
    assert list(find_photos(tmp_path / "notes.txt")) == [tmp_path / "notes.txt"]


def test_only_the_first_run_says_that_it_is_compiling(tmp_path):
    code = "import numpy, facelib.images as i; i.as_grey(numpy.zeros((2, 2, 3), 'uint8'))"
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_BOUNDSCHECK": "0"}
    first, second = (
        subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
        )
        for _ in range(2)
    )
    assert (first.stdout, first.stderr.count("Compiling"), second.stderr) == ("", 1, "")


def test_running_out_of_memory_is_not_called_damage(monkeypatch):
    def fail(photo, name):
        raise MemoryError

    monkeypatch.setattr(images, "_decode", fail)
    with pytest.raises(ImageError, match=r"hopper\.jpg: too large for the memory"):
        as_grey(samples.photo_path("hopper"))
