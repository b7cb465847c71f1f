"""Train a shipped face model again: `python -m benchmarks.train_faces channels` (or `haar`).

`opencv` trains the model that is exported to OpenCV, which is not shipped, into `build/`.
An interrupted run resumes from its checkpoint there.
"""

import json
import resource
import sys
import time
from dataclasses import replace
from pathlib import Path

import click

import facelib
from benchmarks.face_data import training_set
from benchmarks.recording import RESULTS, record
from facelib.formats.xml_reader import MIN_CONTRAST
from facelib.training.jitter import Jitter
from facelib.training.schedule import OPENCV_ROUNDS, LookSchedule, Round, Schedule
from facelib.training.trainer import fit

ROOT = Path(__file__).parent.parent

TURNED = Jitter(
    scale=0.14, roll=8, turn=(-0.05, 0.25), mirror=False, covered=0.1, cropped=0.08, shaded=0.15, harsh=0.15
)
CHANNELS = Schedule(
    rounds=(
        Round(stages=2, trees=4, depth=2, pixels=1e7),
        Round(2, 4, 2, 1e7),
        Round(4, 4, 2, 2e7),
        Round(4, 4, 3, 4e7),
        Round(6, 4, 6, 6e7),
        Round(6, 8, 6, 1.5e8),
        Round(8, 8, 6, 4e8),
    ),
    jitter=replace(TURNED, rough=0.4),
    positives=200_000,
    batch=60_000,
    candidates=1000,
    hardness=0.8,
    miss_rate=0.018,
    scale_factor=4 / 3,
    two_sided=True,
    false_rate=0.06,
    second_look=LookSchedule(replace(TURNED, shaded=0.3, blurred=0.3, cropped=0.1, framed=0.05)),
)
HAAR = Schedule(
    rounds=(
        Round(stages=4, trees=2, depth=2, pixels=1e7),
        Round(4, 2, 2, 1e7),
        Round(4, 4, 2, 2e7),
        Round(4, 4, 3, 4e7),
        Round(6, 4, 4, 6e7),
        Round(6, 8, 4, 1e8),
        Round(8, 8, 4, 2e8),
        Round(8, 16, 4, 3e8),
        Round(8, 16, 4, 5e8),
    ),
    family="haar",
    jitter=Jitter(scale=0.1, roll=6, cropped=0.05, shaded=0.1, harsh=0.1),
    negatives=80_000,
    candidates=500,
    rate=0.35,
    hardness=0.8,
    miss_rate=0.012,
    false_rate=0.06,
)
OPENCV = replace(
    HAAR, rounds=OPENCV_ROUNDS, jitter=Jitter(roll=5), miss_rate=0.005, min_contrast=MIN_CONTRAST
)
RECIPES = {"channels": CHANNELS, "haar": HAAR, "opencv": OPENCV}
DESCRIPTION = "Upright faces, from MTFL's net_7876 and AFLW photos, which are published for research."


@click.command()
@click.argument("name", type=click.Choice(list(RECIPES)))
@click.option("--threads", type=int, help="The default is one for each core. The model is the same.")
def main(name: str, threads: int | None) -> None:
    start, schedule, build = time.perf_counter(), RECIPES[name], ROOT / "build"
    build.mkdir(exist_ok=True)
    data = (
        training_set(3, one_way=True, crops=0.3, shades=0.06)
        if name == "channels"
        else training_set(0, one_way=False)
    )
    model, report = fit(data, schedule, checkpoint=build / f"{name}.checkpoint", threads=threads)
    folder = build if name == "opencv" else ROOT / "facelib" / "models"
    facelib.save_cascade(replace(model, description=DESCRIPTION), folder / f"{name}.npz")
    (build / f"{name}.checkpoint").unlink()
    report.picture().save(build / f"{name}.png")
    print(report)

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    figures = {
        "minutes": round((time.perf_counter() - start) / 60, 1),
        "processor_minutes": round(time.process_time() / 60, 1),
        "peak_gib": round(peak, 1),
        "trees": len(model.tree_sizes),
        "stages": len(model.stage_sizes),
        "nodes": len(model.features),
        "scale_factor": model.scale_factor,
        "min_score": model.min_score,
        "set_aside_found": round(float((report.found_scores >= model.min_score).mean()), 4),
        "set_aside_false": int((report.false_scores >= model.min_score).sum()),
        "set_aside_megapixels": round(report.megapixels),
    }
    earlier = RESULTS / "train_faces.json"
    models = json.loads(earlier.read_text())["models"] if earlier.exists() else {}
    record(
        "train_faces",
        {"command": "python -m benchmarks.train_faces MODEL", "models": models | {name: figures}},
    )


if __name__ == "__main__":
    main()
