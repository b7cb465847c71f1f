"""`facelib createsamples`."""

import math
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import click

from facelib.cli import _opencv
from facelib.cli._options import counted
from facelib.errors import DataError, printable

_GREY = click.IntRange(0, 255)
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("createsamples", cls=_opencv.OpenCVCommand, ignored={"-show": "no window is opened"})
@click.option("-img", metavar="FILE", help="One picture of the object.")
@click.option("-info", type=_FILE, help="Photos with boxes: read, or with -img written.")
@click.option("-vec", type=_FILE, help="The samples to write.")
@click.option("-bg", metavar="FILE", help="A list of backgrounds, or their folder.")
@click.option("-num", type=click.IntRange(min=1), default=1000, show_default=True, help="How many, at most.")
@_opencv.width
@_opencv.height
@click.option("-bgcolor", type=_GREY, default=0, show_default=True, help="The picture's transparent grey.")
@click.option("-bgthresh", default=80, show_default=True, help="Greys this near to it are transparent too.")
@click.option("-inv", is_flag=True, help="Make every sample a negative image.")
@click.option("-randinv", is_flag=True, help="Make half of them so.")
@click.option("-maxidev", type=_GREY, default=40, show_default=True, help="The largest change of brightness.")
@click.option("-maxxangle", default=1.1, show_default=True, help="The largest nod, in radians.")
@click.option("-maxyangle", default=1.1, show_default=True, help="The largest turn to the side.")
@click.option("-maxzangle", default=0.5, show_default=True, help="The largest roll.")
@click.option("-maxscale", default=-1.0, help="The largest copy in a whole background, in windows.")
@click.option("-rngseed", default=12345, show_default=True, help="The same seed gives the same samples.")
def command(
    img: str | None, info: Path | None, vec: Path | None, bg: str | None, num: int, **flags: Any
) -> None:
    """Make samples, from a command line written for opencv_createsamples.

    With -img and -vec, it writes distorted copies of one picture. With -img, -bg and -info, it pastes a copy
    into each background, and lists them. With -info and -vec, it crops the listed boxes.
    """
    from facelib.formats.labels.lists import read_photo_list
    from facelib.formats.vec import read_vec, write_vec
    from facelib.synthesis import Distortion, samples_from, scenes_from

    window, seed = (flags["width"], flags["height"]), flags["rngseed"] % 2**64
    angles = flags["maxxangle"], flags["maxyangle"], flags["maxzangle"]
    inverted = 0.5 if flags["randinv"] else float(flags["inv"])
    distortion = Distortion(angles, flags["maxidev"], inverted, flags["bgcolor"], flags["bgthresh"])
    if vec and (img or info):
        if vec.suffix.lower() != ".vec" and vec.exists():
            raise DataError(f"{vec}: exists and is not named .vec, so it will not be replaced")
        if img:
            samples = samples_from(img, num, window, read_photo_list(bg) if bg else [], distortion, seed)
        else:
            samples = _cropped(str(info), window, num)
        write_vec(samples, vec)
        click.echo(f"Saved {counted(len(samples), 'sample')} in {printable(vec)}.", err=True)
    elif img and bg and info:
        largest = flags["maxscale"] if flags["maxscale"] > 0 else math.inf
        scenes = scenes_from(img, read_photo_list(bg), window, largest, distortion, seed)
        count = _save_scenes(islice(scenes, num), info)
        click.echo(f"Saved {counted(count, 'photo')}, listed in {printable(info)}.", err=True)
    elif vec:
        click.echo(f"{printable(vec)} holds {counted(len(read_vec(vec, window)), 'sample')}.")
    else:
        raise click.UsageError("give -img and -vec, or -info and -vec, or -img, -bg and -info")


def _cropped(info: str, window: tuple[int, int], most: int) -> Any:
    import numpy as np
    from PIL import Image

    from facelib.formats.labels import read_labels
    from facelib.images import as_grey

    crops: list[Any] = []
    for photo in read_labels(info):
        if len(boxes := photo.boxes[: most - len(crops)]):
            grey = Image.fromarray(as_grey(photo.path))
            for x, y, width, height in boxes:
                inside = max(x, 0), max(y, 0), min(x + width, grey.width), min(y + height, grey.height)
                shrinking = width >= window[0] and height >= window[1]
                method = Image.Resampling.BOX if shrinking else Image.Resampling.BILINEAR
                crops.append(np.asarray(grey.resize(window, method, inside)))
    if not crops:
        raise DataError(f"{info}: holds no boxes")
    return np.array(crops)


def _save_scenes(scenes: Iterable[tuple[Any, tuple[int, ...]]], info: Path) -> int:
    from facelib.files import replacing

    if info.exists() and info.stat().st_size:
        raise DataError(f"{info}: exists and may hold your own boxes, so it will not be replaced")
    info.parent.mkdir(parents=True, exist_ok=True)
    lines = []
    for number, (scene, box) in enumerate(scenes, 1):
        name = "_".join(f"{each:04}" for each in (number, *box)) + ".jpg"
        with replacing(info.with_name(name)) as file:
            scene.save(file, "JPEG", quality=95)
        lines.append("{} 1 {} {} {} {}\n".format(name, *box))
    if not lines:
        raise DataError("every background is smaller than the samples")
    with replacing(info) as file:
        file.write("".join(lines).encode())
    return len(lines)
