"""What each design choice is worth: small face models that differ in one thing, on the development sets."""

import time
from dataclasses import replace

import numpy as np

import facelib
from benchmarks.face_data import training_set
from benchmarks.recording import record
from facelib import datasets
from facelib.evaluation import score_boxes
from facelib.images import as_grey
from facelib.training.jitter import STILL, Jitter
from facelib.training.schedule import Round, Schedule
from facelib.training.trainer import fit

PLAN = (2, 4, 5e6), (4, 4, 1e7), (5, 8, 3e7), (8, 8, 6e7), (8, 16, 1.2e8)  # stages, trees, pixels
SUMMARY = (
    "Each model has 256 trees, the first 24 of depth 2 at most, from five rounds of 40,000 faces and up to "
    "40,000 negatives, with a fifth of the backgrounds and one seed."
)


def schedule(family: str, depth: int) -> Schedule:
    rounds = tuple(
        Round(stages, trees, min(depth, 2) if number < 2 else depth, pixels)
        for number, (stages, trees, pixels) in enumerate(PLAN)
    )
    sizes = {"positives": 40_000, "negatives": 40_000, "batch": 12_000, "candidates": 400}
    return Schedule(rounds, family, jitter=Jitter(roll=7), rate=0.4, miss_rate=0.02, **sizes)


BEST = schedule("channels", 6)
RUNS = {
    "haar, stumps": schedule("haar", 1),
    **{f"haar, depth {depth}": schedule("haar", depth) for depth in (2, 4)},
    **{f"channels, depth {depth}": schedule("channels", depth) for depth in (2, 4, 6)},
    "no jitter": replace(BEST, jitter=replace(STILL, mirror=True)),
    "no mining": replace(BEST, rounds=(Round(32, 8, 6, 3e7),)),
    "roughened": replace(BEST, jitter=Jitter(roll=7, rough=0.4)),
    "two-sided": replace(BEST, jitter=Jitter(roll=7, mirror=False), two_sided=True),
}


def main() -> None:
    data = training_set(turned=3, one_way=True)  # Mirroring jitter makes them face both ways again.
    data = data._replace(backgrounds=data.backgrounds[::5])
    sets = {"mit-cmu": datasets.mit_cmu(), "fddb": datasets.fddb()}
    photos = {name: [as_grey(each.path) for each in labelled] for name, labelled in sets.items()}
    runs = {}
    for label, plan in RUNS.items():
        model, figures = fit(data, plan, progress=False).model, {}
        for name, labelled in sets.items():
            start = time.process_time()
            found = [facelib.detect(photo, model, min_score=-np.inf, threads=1) for photo in photos[name]]
            figures["milliseconds"] = round(
                1000 * (time.process_time() - start) / len(found), 1
            )  # FDDB's stays
            figures[name] = score_boxes(found, labelled, name).percent_found()
        runs[label] = figures
        print(label, figures, flush=True)
    record("ablations", {"schedule": SUMMARY, "runs": runs})


if __name__ == "__main__":
    main()
