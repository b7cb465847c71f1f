"""Photos in: a file, a Pillow image or an array becomes upright 8-bit pixels, or is refused here."""

import io
import os
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from facelib.compiled import in_bands, inlined, kernel
from facelib.errors import ImageError
from facelib.files import PathLike

Pixels = NDArray[np.uint8]
ImageLike = PathLike | Image.Image | NDArray[Any]

MAX_PIXELS = 250_000_000  # The largest phone cameras take 200 million.
MAX_SIDE = 1_000_000  # The kernels count 256ths of a pixel in 32 bits.
# Named one by one, because Pillow would also hand PostScript to an outside program.
FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "HEIF", "WEBP", "TIFF", "AVIF", "JPEG2000")
# Most raw files pass for a TIFF whose first frame is a thumbnail.
RAW_SUFFIXES = frozenset({".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2"})
PHOTO_SUFFIXES = RAW_SUFFIXES | {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".pgm", ".ppm", ".pbm", ".pnm", ".bmp", ".gif"),
    *(".heic", ".heif", ".webp", ".tif", ".tiff", ".avif", ".jp2", ".jxl"),
}
STRIP_PIXELS = 1 << 16  # Photos are converted in strips, whose small copies reuse the same warm memory.
RED, GREEN, BLUE = 9798, 19235, 3735  # ITU-R BT.601 in units of 2⁻¹⁵, as OpenCV rounds it.

# For each EXIF orientation, the view of the upright photo that the camera stored.
STORED_VIEWS: dict[Any, Callable[[Pixels], Pixels]] = {
    2: lambda upright: upright[:, ::-1],
    3: lambda upright: upright[::-1, ::-1],
    4: lambda upright: upright[::-1],
    5: lambda upright: upright.swapaxes(0, 1),
    6: lambda upright: np.rot90(upright),
    7: lambda upright: upright[::-1, ::-1].swapaxes(0, 1),
    8: lambda upright: np.rot90(upright, -1),
}
SIDEWAYS = (5, 6, 7, 8)

pi_heif.register_heif_opener()


def as_grey(image: ImageLike, threads: int | None = 1) -> Pixels:
    """The upright grey pixels of a path, a Pillow image, or an RGB or grey array: uint8, (height, width).

    Transparency is laid over white. An array that is already in this form is returned, not copied.
    `threads` share the work on a large RGB array.
    """
    return _pixels(image, False, threads)


def as_rgb(image: ImageLike) -> Pixels:
    """Like `as_grey`, in colour: uint8, (height, width, 3)."""
    return _pixels(image, colour=True)


def opacity_of(image: ImageLike) -> Pixels | None:
    """The upright opacity, from 0 to 255, that `as_grey` lays over white. None if the image is all solid."""
    decoded = _decoded(image)
    if isinstance(decoded, Image.Image):
        if not decoded.has_transparency_data:
            return None
        alpha = np.asarray(decoded.convert("RGBA").getchannel("A"))
        opacity, stored = _upright_and_stored(decoded, colour=False)
        stored[:] = alpha
    elif decoded.shape[2:] in ((2,), (4,)):
        opacity = as_grey(decoded[..., -1])
    else:
        return None
    return None if opacity.min() == 255 else opacity


def name_of(image: ImageLike) -> str:
    """What a message calls this image."""
    if isinstance(image, str | os.PathLike):
        return os.fspath(image)
    return str(getattr(image, "filename", "") or "the image")


def photo_size(path: PathLike) -> tuple[int, int]:
    """The upright width and height of a photo, read from its header."""
    with _refusing(name_of(path)), _opened(path) as photo:
        # Pillow reports a TIFF's size already turned.
        sideways = photo.format != "TIFF" and _orientation(photo) in SIDEWAYS
        return (photo.height, photo.width) if sideways else photo.size


def find_photos(*places: PathLike) -> Iterator[Path]:
    """Each named file, and every photo under each named folder, in order of name.

    Hidden files and files that are not photos are passed over. Whatever should be a photo but cannot be
    read is kept, so that reading it reports the cause.
    """
    for place in places:
        if os.path.isdir(place):  # noqa: PTH112 (Path("") would mean the working folder)
            yield from _walk(Path(place), ())
        else:
            yield Path(place)


def grey_from_colour(pixels: Pixels, bgr: bool = False, threads: int | None = 1) -> Pixels:
    """OpenCV's grey, bit for bit, from uint8 (height, width, 3 or 4). A fourth channel is ignored."""
    if pixels.strides[2] < 0 and pixels.shape[2] == 3:  # `bgr[..., ::-1]` is read where it lies.
        pixels, bgr = pixels[..., ::-1], not bgr
    grey = np.empty(pixels.shape[:2], np.uint8)

    def fill(rows: slice) -> None:
        flat = np.ascontiguousarray(pixels[rows]).reshape(-1)
        flat.flags.writeable = False  # One compiled form then serves read-only arrays too.
        _fill_grey(flat, grey[rows].reshape(-1), *((BLUE, RED) if bgr else (RED, BLUE)))

    in_bands(fill, grey.shape, threads)
    return grey


@inlined
def _mix(colours: Pixels, grey: Pixels, step: int, first: int, third: int) -> None:
    for i in range(len(grey)):
        mixed = np.int16(first) * colours[step * i] + GREEN * colours[step * i + 1]
        grey[i] = (mixed + np.int16(third) * colours[step * i + 2] + 16384) >> 15


@kernel
def _fill_grey(colours: Pixels, grey: Pixels, first: int, third: int) -> None:
    if len(colours) == 3 * len(grey):  # The loop vectorises only when its step is a constant.
        _mix(colours, grey, 3, first, third)
    else:
        _mix(colours, grey, 4, first, third)


def _pixels(image: ImageLike, colour: bool, threads: int | None = 1) -> Pixels:
    name, decoded = name_of(image), _decoded(image)
    if isinstance(decoded, Image.Image):
        return _from_pillow(decoded, name, colour)
    return _from_array(decoded, name, colour, threads)


def _decoded(image: ImageLike) -> Image.Image | NDArray[Any]:
    name = name_of(image)
    if isinstance(image, str | os.PathLike | Image.Image):
        with (
            _refusing(name),
            nullcontext(image) if isinstance(image, Image.Image) else _opened(image) as photo,
        ):
            _decode(photo, name)
        return photo
    if not hasattr(image, "__array__"):
        kind = "None" if image is None else type(image).__name__
        raise ImageError(f"an image must be a path, a Pillow image or an array, not {kind}")
    return np.asarray(image)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except UnidentifiedImageError as error:
        raise ImageError(f"{name}: not a photo in a known format, or damaged at its start") from error
    except MemoryError as error:
        raise ImageError(f"{name}: too large for the memory that is free") from error
    except Exception as error:  # Decoders raise many kinds.
        cause = getattr(error, "strerror", None) or f"damaged or cut short ({' '.join(str(error).split())})"
        raise ImageError(f"{name}: {cause}") from error


_pillow_limit = threading.Lock()


@contextmanager
def _own_limit() -> Iterator[None]:
    """Let `MAX_PIXELS` stand in, for a moment, for Pillow's lower limit, which is a global."""
    with _pillow_limit:
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = usual


@contextmanager
def _opened(path: PathLike) -> Iterator[Image.Image]:
    if not os.fspath(path):
        raise ImageError("the photo's name is empty")
    if os.path.isdir(path) and os.access(path, os.R_OK):  # noqa: PTH112
        raise ImageError(f"{name_of(path)}: a folder, not a photo")
    # A large buffer, since after each read a thread must queue for the interpreter again.
    with io.BufferedReader(io.FileIO(path), 1 << 18) as file:
        if not file.peek(1):
            raise ImageError(f"{name_of(path)}: the file is empty")
        with _own_limit():
            photo = Image.open(file, formats=FORMATS)
        if photo.format == "TIFF" and Path(path).suffix.lower() in RAW_SUFFIXES:
            raise ImageError(f"{name_of(path)}: a camera's raw file; export it as JPEG or TIFF first")
        _check_size(*photo.size, name_of(path))
        if photo.format in ("JPEG", "MPO") and file.seekable() and _stops_in_zeros(file):
            raise ImageError(f"{name_of(path)}: cut short, and filled up with zeros")
        yield photo


def _stops_in_zeros(jpeg: BinaryIO) -> bool:
    """Whether a JPEG, read up to its pixels, is an unfinished download. The decoder takes zeros for data."""
    start = jpeg.tell()
    jpeg.seek(-16, os.SEEK_END)
    if any(jpeg.read()):
        return False
    jpeg.seek(start)
    return b"\xff\xd9" not in jpeg.read()  # The marker that ends an image.


def _check_size(width: int, height: int, name: str) -> None:
    if width * height == 0:
        raise ImageError(f"{name}: has no pixels ({width}×{height})")
    if width * height > MAX_PIXELS:
        raise ImageError(f"{name}: {width}×{height} is past the limit of {MAX_PIXELS // 10**6} megapixels")
    if max(width, height) > MAX_SIDE:
        raise ImageError(f"{name}: {width}×{height} is past the limit of {MAX_SIDE:,} pixels a side")


def _decode(photo: Image.Image, name: str) -> None:
    _check_size(*photo.size, name)
    large = photo.width * photo.height > 80_000_000  # Some decoders consult Pillow's limit again.
    with _own_limit() if large else nullcontext():
        photo.load()
    _orientation(photo)  # Read while the file is open.


def _orientation(photo: Image.Image) -> Any:
    try:
        return photo.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, struct.error):  # Viewers show a photo with broken EXIF as it is stored.
        return None


def _upright_and_stored(photo: Image.Image, colour: bool) -> tuple[Pixels, Pixels]:
    """An empty array for the upright photo, and a view of it that lies as the photo is stored."""
    orientation = _orientation(photo)
    shape = photo.size if orientation in SIDEWAYS else photo.size[::-1]
    upright = np.empty((*shape, 3) if colour else shape, np.uint8)
    return upright, STORED_VIEWS[orientation](upright) if orientation in STORED_VIEWS else upright


def _from_pillow(photo: Image.Image, name: str, colour: bool) -> Pixels:
    deep = photo.mode == "F" or photo.mode.startswith("I")  # Pillow's own conversion would clip these.
    whole = _from_array(np.asarray(photo), name, colour=False) if deep else None
    plain = "L" if photo.mode in ("1", "L") else "RGB"
    mode = "RGBA" if photo.has_transparency_data else plain
    upright, stored = _upright_and_stored(photo, colour)
    for rows in _strips(photo.height, photo.width):
        if whole is None:
            with _refusing(name):
                part = photo.crop((0, rows.start, photo.width, rows.stop))
                strip = np.asarray(part if part.mode == mode else part.convert(mode))
        else:
            strip = whole[rows]
        stored[rows] = _from_bytes(np.atleast_3d(strip), colour)
    return upright


def _from_array(array: NDArray[Any], name: str, colour: bool, threads: int | None = 1) -> Pixels:
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        hint = "; move the channels last" if array.ndim == 3 and 1 <= len(array) <= 4 else ""
        raise ImageError(f"{name}: shape {array.shape} is not (height, width) or (height, width, 1–4){hint}")
    if array.dtype.kind not in "buif":
        raise ImageError(f"{name}: holds {array.dtype}, not real numbers")
    height, width = array.shape[:2]
    _check_size(width, height, name)
    array = np.atleast_3d(array)
    if array.dtype == np.uint8 and array.shape[2] in (1, 3):
        return np.require(_from_bytes(array, colour, threads), requirements=("C", "W"))

    gains = None if array.dtype == np.uint8 else _gains(array, name)
    pixels = np.empty((height, width, 3) if colour else (height, width), np.uint8)
    for rows in _strips(height, width):
        strip = array[rows]
        if gains is not None:
            strip = strip.astype(np.float32) * gains
            strip = np.rint(strip.clip(0, 255, out=strip), out=strip).astype(np.uint8)
        pixels[rows] = _from_bytes(strip, colour)
    return pixels


def _strips(height: int, width: int) -> Iterator[slice]:
    step = max(1, STRIP_PIXELS // width)
    return (slice(top, min(top + step, height)) for top in range(0, height, step))


def _gains(array: NDArray[Any], name: str) -> NDArray[np.float32]:
    """The factor that takes each channel to 0–255. Opacity may be on a scale of its own."""
    channels = array.shape[2]
    if channels in (1, 3):
        return np.array(255 / _white(array, name), np.float32)
    whites = [_white(array[..., :-1], name)] * (channels - 1) + [_white(array[..., -1], name)]
    return np.divide(255, whites, dtype=np.float32)


def _white(values: NDArray[Any], name: str) -> int:
    """The value that stands for white: the lowest usual one that holds all of `values`."""
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise ImageError(f"{name}: holds NaN or infinite values")
    overshoot = 0.3 if values.dtype.kind == "f" else 0  # Resampling rings a little past black and white.
    for white in (255, 4095, 65535) if values.dtype.kind in "ui" else (1, 255, 4095, 65535):
        if high <= white * (1 + overshoot):
            if low >= -white * overshoot:
                return white
            break
    raise ImageError(f"{name}: values run from {low:g} to {high:g}, not within 0–1, 0–255 or 0–65535")


def _from_bytes(pixels: Pixels, colour: bool, threads: int | None = 1) -> Pixels:
    if pixels.shape[2] in (2, 4):
        pixels = _over_white(pixels)
    if pixels.shape[2] < 3:
        return pixels[..., :1].repeat(3, axis=2) if colour else pixels[..., 0]
    return pixels[..., :3] if colour else grey_from_colour(pixels, threads=threads)


def _over_white(pixels: Pixels) -> Pixels:
    opacity = pixels[..., -1:]
    if opacity.min() == 255:
        return pixels
    darkness = (255 - pixels[..., :-1]).astype(np.uint16) * opacity
    return (255 - (darkness + 127) // 255).astype(np.uint8)


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # A link back to a folder that we are inside.
        return
    try:
        names = sorted(path.name for path in folder.iterdir())
    except OSError:
        yield folder
        return
    for path in (folder / name for name in names if not name.startswith(".")):
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where permission is lacking)
            yield from _walk(path, (*above, real))
        elif path.suffix.lower() in PHOTO_SUFFIXES or _starts_like_a_photo(path):
            yield path


def _starts_like_a_photo(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file, _own_limit():
            Image.open(file, formats=FORMATS)
    except Exception:
        return False
    return True
