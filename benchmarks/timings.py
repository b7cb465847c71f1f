"""Each public function and command on a small and a large input, beside a peer where there is one.

Everything runs on one thread and is timed by the processor's clock, with the rivals taking turns, so other
work on the machine hardly moves the ratios. Name some groups, such as `tables`, to renew only those.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import skimage.feature
import skimage.transform
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

import facelib
from benchmarks.peers import alt2
from benchmarks.recording import RESULTS, record
from benchmarks.scaling import folder_of, saved, tiled
from facelib import integral, samples
from facelib.boosting.estimators import AdaBoost, BoostedTrees
from facelib.drawing import crop_faces, draw_faces
from facelib.evaluation import score_boxes
from facelib.features.masks import all_features
from facelib.features.values import haar_values
from facelib.formats import cascades
from facelib.formats.labels import LabelledPhoto, read_labels
from facelib.images import as_grey
from facelib.opencv import CascadeClassifier, groupRectangles
from facelib.synthesis import samples_from

Job = Callable[[], object]

SECONDS_A_CASE = 0.3
ALT2 = cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml"
SCIKIT_MASKS = ["type-2-x", "type-2-y", "type-3-x", "type-3-y", "type-4"]


class Case(NamedTuple):
    name: str
    input: str
    ours: Job
    peer: str = ""
    theirs: Job | None = None


def clock() -> float:
    """The processor time of this process and of the commands that it has run."""
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def race(*jobs: Job) -> list[float]:
    """Each job's least time. The first turn, which may compile, counts only if it is the quickest."""
    best, calls, turns, deadline = [np.inf] * len(jobs), [1] * len(jobs), 0, np.inf
    while turns < 2 or clock() < deadline:
        for index, job in enumerate(jobs):
            if turns and index and best[index] > 1:
                continue  # The peers do not compile, so one slow turn tells us enough.
            start = clock()
            for _ in range(calls[index]):
                job()
            best[index] = min(best[index], (clock() - start) / calls[index])
            calls[index] = 1 + int(0.005 / max(best[index], 1e-6))
        turns, deadline = turns + 1, min(deadline, clock() + SECONDS_A_CASE)
    return best


def photos(*megapixels: float) -> Iterator[tuple[str, np.ndarray]]:
    for size in megapixels:
        rgb = tiled(size)
        yield f"{rgb.shape[1]}×{rgb.shape[0]}", rgb


def reading(scratch: Path) -> Iterator[Case]:
    for size, rgb in photos(0.4, 12):
        convert = partial(cv2.cvtColor, rgb, cv2.COLOR_RGB2GRAY)
        yield Case("as_grey", f"{size} RGB array", partial(as_grey, rgb), "OpenCV", convert)
        path = saved(rgb, scratch / "photo.jpg")
        read = partial(cv2.imread, str(path), cv2.IMREAD_GRAYSCALE)
        yield Case("as_grey", f"{size} JPEG", partial(as_grey, path), "OpenCV", read)


def tables(_: Path) -> Iterator[Case]:
    def three_tables(grey: np.ndarray) -> object:
        makers = integral.integral_image, integral.squared_integral_image, integral.tilted_integral_image
        return [make(grey) for make in makers]

    for size, rgb in photos(0.4, 8):
        grey = as_grey(rgb)
        ours = partial(integral.integral_image, grey)
        yield Case("integral_image", size, ours, "OpenCV", partial(cv2.integral, grey))
        yield Case("NumPy's copy to int32", size, partial(grey.astype, np.int32))
        yield Case(
            "integral_image", size, ours, "scikit-image", partial(skimage.transform.integral_image, grey)
        )
        yield Case(
            "all three tables", size, partial(three_tables, grey), "OpenCV", partial(cv2.integral3, grey)
        )
    table, their_table = integral.integral_image(grey), skimage.transform.integral_image(grey)
    for count in 1, 10_000:
        x, y, w, h = np.random.default_rng(0).integers(1, 1000, (4, count))
        ours = partial(integral.rectangle_sum, table, x, y, w, h)
        theirs = partial(skimage.transform.integrate, their_table, np.c_[y, x], np.c_[y + h - 1, x + w - 1])
        yield Case("rectangle_sum", f"{count:,} at once", ours, "scikit-image", theirs)


def features(_: Path) -> Iterator[Case]:
    def scikit_values(windows: np.ndarray, places: np.ndarray, kinds: np.ndarray) -> object:
        tables = map(skimage.transform.integral_image, windows)
        return [skimage.feature.haar_like_feature(table, 0, 0, 24, 24, kinds, places) for table in tables]

    for side in 12, 24:
        theirs = partial(skimage.feature.haar_like_feature_coord, side, side, SCIKIT_MASKS)
        yield Case(
            "all_features", f"{side}×{side}", partial(all_features, (side, side)), "scikit-image", theirs
        )
    pool, (places, kinds) = all_features(), theirs()
    for count, windows in (100, 10), (2000, 300):
        some, pixels = np.linspace(0, len(pool) - 1, count, dtype=int), samples.face_windows(windows).pixels
        ours = partial(haar_values, pool[some], pixels, threads=1)
        theirs = partial(scikit_values, pixels, places[some], kinds[some])
        yield Case("haar_values", f"{count:,} features, {windows} windows", ours, "scikit-image", theirs)


def learning(_: Path) -> Iterator[Case]:
    for count, step in (300, 24), (6000, 2):
        windows = samples.windows(count // 3, count - count // 3)
        rows = windows.pixels.reshape(count, -1)[:, ::step].astype(np.float32)
        size, settings = f"{count:,} by {rows.shape[1]}", {"max_iter": 50, "early_stopping": False}
        for ours, theirs, targets in [
            (
                AdaBoost(50, threads=1),
                HistGradientBoostingClassifier(max_depth=1, **settings),
                windows.labels,
            ),
            (
                BoostedTrees(50, threads=1),
                HistGradientBoostingRegressor(max_depth=3, **settings),
                rows.std(1),
            ),
        ]:
            name, peer = type(ours).__name__, "scikit-learn's histogram booster"
            yield Case(
                f"{name}.fit",
                size,
                partial(ours.fit, rows, targets),
                peer,
                partial(theirs.fit, rows, targets),
            )
            yield Case(
                f"{name}.predict", size, partial(ours.predict, rows), peer, partial(theirs.predict, rows)
            )


def detecting(scratch: Path) -> Iterator[Case]:
    for size, rgb in photos(0.4, 3):
        for model in "channels", "haar":
            ours = partial(facelib.detect, rgb, model, min_size=24, threads=1)
            yield Case(f"detect, {model}", size, ours, "OpenCV alt2", partial(alt2(1.1, 24), rgb))
        faces = facelib.detect(rgb)
        yield Case("explain", size, partial(facelib.explain, rgb, faces[0]))
        yield Case("draw_faces", size, partial(draw_faces, rgb, faces))
        yield Case("crop_faces", size, partial(crop_faces, rgb, faces))
    for count in 1, 100:
        labels = labelled_folder(count, scratch)
        folder, size = labels.parent, f"{count} of 512×512"
        yield Case("detect_many", size, lambda f=folder: list(facelib.detect_many(f, workers=1, threads=1)))
        yield Case("read_labels", size, partial(read_labels, labels))
        yield Case("evaluate", size, partial(facelib.evaluate, labels, workers=1, threads=1))
        truth = [LabelledPhoto(labels, np.array(faces)[:10, :4])] * count
        yield Case(
            "score_boxes", f"{count} of {len(faces)} boxes", partial(score_boxes, [faces] * count, truth)
        )


def opencv(_: Path) -> Iterator[Case]:
    ours, theirs = CascadeClassifier(ALT2, threads=1), cv2.CascadeClassifier(ALT2)
    for size, rgb in photos(0.4, 3):
        mine, peers = (partial(each.detectMultiScale, as_grey(rgb)) for each in (ours, theirs))
        yield Case("detectMultiScale, alt2", size, mine, "OpenCV", peers)
    for count in 30, 3000:
        random = np.random.default_rng(0)
        centres = np.c_[random.integers(2000, size=(count // 10, 2)), np.full((count // 10, 2), 60)]
        boxes = (centres.repeat(10, axis=0) + random.integers(6, size=(count, 4))).astype(np.int32)
        mine, peers = (partial(group, boxes, 3) for group in (groupRectangles, cv2.groupRectangles))
        yield Case("groupRectangles", f"{count:,} boxes", mine, "OpenCV", peers)
    yield Case("load_cascade", "alt2's XML", partial(load_afresh, ALT2), "OpenCV", partial(theirs.load, ALT2))


def load_afresh(path: Path | str) -> object:
    cascades._parsed.cache_clear()
    return facelib.load_cascade(path)


def models(scratch: Path) -> Iterator[Case]:
    for name in "channels", "haar":
        path = scratch / f"{name}.npz"
        yield Case("save_cascade", name, partial(facelib.save_cascade, facelib.load_cascade(name), path))
        yield Case("load_cascade", name, partial(load_afresh, path))
    faces, backgrounds = samples.face_windows(500).pixels, list(samples.backgrounds("train").values())
    train = partial(facelib.train_cascade, faces, backgrounds, effort=0.02, progress=False, threads=1)
    yield Case("train_cascade", "500 faces, effort 0.02", train)
    for count in 10, 1000:
        ours = partial(samples_from, samples.photo("hopper"), count, backgrounds=backgrounds)
        yield Case("samples_from", f"{count:,} samples", ours)


def verifying(scratch: Path) -> Iterator[Case]:
    for people, length in (100, 20), (4000, 200):
        random, owners = np.random.default_rng(0), np.arange(people).repeat(np.arange(people) % 7 + 1)
        vectors = random.normal(size=(people, length))[owners] + random.normal(size=(len(owners), length))
        model, size = facelib.JointBayes(), f"{len(vectors):,} by {length}"
        yield Case("JointBayes.fit", size, partial(model.fit, vectors, owners))
        yield Case("JointBayes.score_pairs", size, partial(model.score_pairs, vectors, vectors[::-1].copy()))
        yield Case(
            "JointBayes.score_matrix", f"300 with {size}", partial(model.score_matrix, vectors[:300], vectors)
        )
    for size, pair in portrait_pairs(scratch):
        yield Case("verify", size, partial(facelib.verify, *pair, threads=1))
    album = people_folder(scratch)
    pairs = list(combinations(sorted(album.glob("*/0.png")), 2))
    yield Case("verify_pairs", "780 pairs of 40 photos", lambda: list(facelib.verify_pairs(pairs, workers=1)))
    for learn in facelib.train_verifier, facelib.calibrate_verifier:
        yield Case(learn.__name__, "120 photos", partial(learn, album, threads=1))
    path = scratch / "verifier.npz"
    yield Case(
        "save_verifier", "the shipped one", partial(facelib.save_verifier, facelib.load_verifier(), path)
    )
    yield Case("load_verifier", "the shipped one", partial(facelib.load_verifier, path))


def run(*arguments: object) -> Job:
    line = [sys.executable, *map(str, arguments)]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    return partial(subprocess.run, line, env=one_thread, check=True, capture_output=True)


command = partial(run, "-m", "facelib")


def commands(scratch: Path) -> Iterator[Case]:
    script = (
        "import cv2, sys; cv2.setNumThreads(1); "
        "cv2.CascadeClassifier(sys.argv[1]).detectMultiScale(cv2.imread(sys.argv[2], 0), minSize=(24, 24))"
    )
    yield Case("facelib --help", "none", command("--help"))
    for size, rgb in photos(0.4, 3):
        path = saved(rgb, scratch / "photo.jpg")
        ours = command("detect", path, "--min-size=24", "--threads=1")
        yield Case("facelib detect", f"{size} JPEG", ours, "an OpenCV script", run("-c", script, ALT2, path))
    for count in 1, 100:
        labels = labelled_folder(count, scratch)
        yield Case("facelib evaluate", f"{count} of 512×512", command("evaluate", labels, "--threads=1"))
    yield Case("facelib inspect", "channels", command("inspect", "channels"))
    crops = scratch / "crops"
    crops.mkdir()
    for number, face in enumerate(samples.face_windows(500).pixels):
        saved(face, crops / f"{number}.png")
    options = "--effort=0.02", "--threads=1", "--out", scratch / "trained.npz"
    train = command("train", crops, samples.DATA / "backgrounds", *options)
    yield Case("facelib train", "500 faces, effort 0.02", train)
    for size, pair in portrait_pairs(scratch):
        yield Case("facelib verify", size, command("verify", *pair, "--threads=1"))
    album, listing = people_folder(scratch), scratch / "pairs.csv"
    listing.write_text("".join(f"{a}/0.png,{b}/0.png\n" for a, b in combinations(range(40), 2)))
    pairs = command("verify", "--pairs", listing, "--photos", album, "--threads=1")
    yield Case("facelib verify --pairs", "780 pairs of 40 photos", pairs)
    options = "--threads=1", "--out", scratch / "verifier.npz"
    yield Case("facelib train-verifier", "120 photos", command("train-verifier", album, *options))


def opencv_tools(scratch: Path) -> Iterator[Case]:
    yield Case("facelib convert", "alt2's XML to .npz", command("convert", ALT2, scratch / "alt2.npz"))
    yield Case(
        "facelib convert",
        "alt2's .npz to XML",
        command("convert", scratch / "alt2.npz", scratch / "alt2.xml"),
    )
    files = "-vec", scratch / "samples.vec", "-bg", samples.DATA / "backgrounds"
    for count in 10_000, 500:
        create = command("createsamples", "-img", samples.photo_path("hopper"), *files, "-num", count)
        yield Case("facelib createsamples", f"{count:,} samples", create)
    train = command("traincascade", "-data", scratch / "model", *files, "-numStages", 5, "-numThreads", 1)
    yield Case("facelib traincascade", "500 samples, 5 stages", train)


def portrait_pairs(scratch: Path) -> Iterator[tuple[str, list[Path]]]:
    for side in 400, 3000:
        names = "obama", "obama-speaking"
        squares = (cv2.resize(samples.photo(name, colour=True)[:417, :417], (side, side)) for name in names)
        yield f"two {side}×{side} JPEGs", [saved(rgb, scratch / f"{n}.jpg") for n, rgb in enumerate(squares)]


def people_folder(scratch: Path) -> Path:
    """Three photos of each of the ORL people."""
    for person, album in enumerate(samples.orl_faces()[0].reshape(40, 10, 112, 92)):
        (scratch / f"people/{person}").mkdir(parents=True)
        for number in range(3):
            saved(album[number], scratch / f"people/{person}/{number}.png")
    return scratch / "people"


def labelled_folder(count: int, scratch: Path) -> Path:
    """A COCO file among that many copies of one photo."""
    folder = folder_of(count, saved(samples.photo("astronaut", colour=True), scratch / "astronaut.jpg"))
    labels = {
        "images": [{"id": n, "file_name": path.name} for n, path in enumerate(sorted(folder.iterdir()))],
        "annotations": [{"image_id": n, "category_id": 1, "bbox": [172, 66, 104, 104]} for n in range(count)],
        "categories": [{"id": 1, "name": "face"}],
    }
    (folder / "labels.json").write_text(json.dumps(labels))
    return folder / "labels.json"


GROUPS = reading, tables, features, learning, detecting, opencv, models, verifying, commands, opencv_tools


def measure(case: Case) -> dict[str, object]:
    ours, *theirs = race(*filter(None, [case.ours, case.theirs]))
    row = {"name": case.name, "input": case.input, "ms": 1000 * ours}
    if theirs:
        row |= {"peer": case.peer, "peer_ms": 1000 * theirs[0], "speed_up": theirs[0] / ours}
    versus = f"{row['speed_up']:8.2f} times as fast as {case.peer}" if theirs else ""
    print(f"{case.name:24}{case.input:30}{row['ms']:10.3f} ms{versus}", flush=True)
    return row


def main(wanted: list[str]) -> None:
    groups = {group.__name__: group for group in GROUPS}
    if set(wanted) - set(groups):
        raise SystemExit(f"the groups are {', '.join(groups)}")
    before = samples.recorded("timings") if wanted and (RESULTS / "timings.json").exists() else {}
    kept, rows = before.get("beside_peers", []) + before.get("alone", []), []
    for name, cases in groups.items():
        if wanted and name not in wanted:
            rows += [row for row in kept if row["group"] == name]
            continue
        with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
            rows += [{"group": name} | measure(case) for case in cases(Path(scratch))]
    beside, alone = ([row for row in rows if ("peer" in row) == has_peer] for has_peer in (True, False))
    record("timings", {"beside_peers": beside, "alone": alone})


if __name__ == "__main__":
    main(sys.argv[1:])
