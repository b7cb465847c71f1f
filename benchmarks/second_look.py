"""What each part of the default model's second look is worth, on the development sets."""

import time
import timeit
from dataclasses import replace
from functools import partial

import numpy as np

import facelib
from benchmarks.recording import record
from facelib import datasets
from facelib.cascade import Cascade
from facelib.evaluation import score_boxes
from facelib.images import as_grey
from facelib.scanning.detection import detection_levels, proposals
from facelib.scanning.scanner import scan


def variants(model: Cascade) -> dict[str, Cascade]:
    """The model with parts switched off. Nothing is trained again."""
    look = model.second_look
    assert look is not None
    return {
        "scan alone": replace(model, second_look=None),
        "scan and steps": replace(model, second_look=replace(look, votes=0 * look.votes)),
        "steps and templates": replace(model, second_look=replace(look, trust=0)),
        "all three": model,
    }


def main() -> None:
    model = facelib.load_cascade()
    sets = {"mit-cmu": datasets.mit_cmu(), "fddb": datasets.fddb()}
    photos = {name: [as_grey(each.path) for each in labelled] for name, labelled in sets.items()}
    models = variants(model)
    runs = {label: {} for label in models}
    for label, variant in models.items():
        for name, labelled in sets.items():
            found = [facelib.detect(photo, variant, min_score=-np.inf) for photo in photos[name]]
            runs[label][name] = score_boxes(found, labelled, name).percent_found()

    seconds, counts = dict.fromkeys(models, 0.0), []
    for photo in photos["fddb"]:
        levels = detection_levels(photo, model)
        _, scores = proposals(model, levels, scan(model, levels), photo.shape, model.second_look.least)
        counts.append((sum(level.rows * level.columns for level in levels), len(scores)))
        for label, variant in models.items():
            job = partial(facelib.detect, photo, variant, threads=1)
            seconds[label] += min(timeit.repeat(job, timer=time.process_time, repeat=2, number=1))
    for label, figures in runs.items():
        figures["milliseconds"] = round(1000 * seconds[label] / len(counts), 1)
        print(label, figures)
    windows, boxes = np.mean(counts, axis=0).round().astype(int).tolist()
    record("second_look", {"windows a photo": windows, "boxes a photo": boxes, "runs": runs})


if __name__ == "__main__":
    main()
