"""How detection scales with the photo, the folder and the cores, and how long the command takes to start.

It needs two idle cores and a POSIX system, and takes about three minutes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.recording import record
from facelib import detect, detect_many, samples

# A child starts with its parent's peak memory, so a small go-between starts the command and measures it.
MEASURE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps({"seconds": time.perf_counter() - start, "peak_mib": peak}))
"""


def command(*arguments: object, repeats: int = 1, **environment: str) -> dict[str, float]:
    """The median time and peak memory of `facelib ARGUMENTS`, from start to finish."""
    line = [sys.executable, "-c", MEASURE, sys.executable, "-m", "facelib", *map(str, arguments)]
    runs = [json.loads(subprocess.check_output(line, env=os.environ | environment)) for _ in range(repeats)]
    return {name: float(np.median([run[name] for run in runs])) for name in runs[0]}


def one_and_two(job: Callable[[int], object], repeats: int) -> dict[str, float]:
    """The median times of `job(1)` and `job(2)`, taken in turn."""
    times = np.zeros((repeats, 2))
    for turn, column in np.ndindex(times.shape):
        start = time.perf_counter()
        job(column + 1)
        times[turn, column] = time.perf_counter() - start
    one, two = np.median(times, axis=0)
    return {"one_seconds": one, "two_seconds": two, "speed_up": one / two}


def tiled(megapixels: float) -> np.ndarray:
    """A 4:3 photo tiled from the montage, so that it holds as many faces for its area at every size."""
    tile = samples.photo("montage", colour=True)
    height = round((megapixels * 1e6 * 3 / 4) ** 0.5)
    return np.pad(tile, [(0, height - len(tile)), (0, height * 4 // 3 - tile.shape[1]), (0, 0)], "wrap")


def saved(pixels: np.ndarray, path: Path) -> Path:
    Image.fromarray(pixels).save(path, quality=90)
    return path


def folder_of(count: int, photo: Path) -> Path:
    folder = photo.with_name(f"folder-{count}")
    folder.mkdir()
    for number in range(count):
        (folder / f"{number:05}.jpg").hardlink_to(photo)
    return folder


def measure(scratch: Path) -> dict[str, object]:
    small = saved(samples.photo("astronaut", colour=True)[:500, :500], scratch / "small.jpg")
    start = {"first_detect": command("detect", small, NUMBA_CACHE_DIR=str(scratch / "cache"))}
    detect(small)
    start |= {"detect": command("detect", small, repeats=5), "help": command("--help", repeats=5)}

    photos = {size: saved(tiled(size), scratch / f"{size}.jpg") for size in (5, 50)}
    large = {str(size): command("detect", path, "--json") for size, path in photos.items()}
    # The command's start would flatter the ratio, so this one is of `detect` alone.
    inside = one_and_two(lambda which: detect(photos[{1: 5, 2: 50}[which]]), 3)

    folders = {count: folder_of(count, small) for count in (1000, 10_000)}
    pixels = tiled(12)
    return {
        "start": start,
        "megapixels": large,
        "large_to_small": 1 / inside["speed_up"],
        "folders": {str(count): command("detect", folder, "--json") for count, folder in folders.items()},
        "workers": one_and_two(lambda n: sum(1 for _ in detect_many(folders[1000], workers=n)), 9),
        "threads": one_and_two(lambda n: detect(pixels, threads=n), 41),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Path(folder))
    record("scaling", figures)
    print(json.dumps(figures, indent=1))
