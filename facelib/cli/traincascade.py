"""`facelib traincascade`."""

from pathlib import Path

import click

from facelib.cli import _opencv
from facelib.cli._targets import check_target
from facelib.errors import printable

IGNORED = {
    "-stageType -bt": "the trainer is always gentle AdaBoost",
    "-minHitRate -maxFalseAlarmRate": "each stage's threshold is set on samples that are kept aside",
    "-maxDepth -maxWeakCount -weightTrimRate": "the trees' number, depth and samples follow a schedule",
    "-mode": "the features are drawn from the CORE masks",
    "-acceptanceRatioBreakValue": "training stops by itself when the backgrounds run out of false positives",
    "-precalcValBufSize -precalcIdxBufSize": "there is no cache to size",
    "-baseFormatSave": "cascade.xml is in the new layout, which OpenCV also reads",
}
_COUNT = click.IntRange(1, 10**9)


@click.command("traincascade", cls=_opencv.OpenCVCommand, ignored=IGNORED)
@click.option(
    "-data",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Where to leave cascade.xml.",
)
@click.option("-vec", required=True, metavar="FILE", help="The positives.")
@click.option("-bg", required=True, metavar="FILE", help="A list of backgrounds, or their folder.")
@_opencv.width
@_opencv.height
@click.option("-numPos", "positives", type=_COUNT, default=2000, show_default=True, help="Scales the job.")
@click.option("-numNeg", "negatives", type=_COUNT, default=1000, show_default=True, help="Likewise.")
@click.option("-numStages", "stages", type=_COUNT, default=20, show_default=True, help="Likewise.")
@click.option(
    "-featureType",
    "family",
    type=click.Choice(["HAAR", "LBP", "HOG"], case_sensitive=False),
    default="HAAR",
    help="The model is HAAR whichever is named.",
)
@click.option("-numThreads", "threads", type=int, default=0, metavar="N", help="[default: one a core]")
def command(
    data: Path,
    vec: str,
    bg: str,
    width: int,
    height: int,
    positives: int,
    negatives: int,
    stages: int,
    family: str,
    threads: int,
) -> None:
    """Train from a command line written for opencv_traincascade.

    Every sample in the .vec file is used. Flags that no longer matter are accepted, and say so. If it is
    stopped, the same command carries on from where it was.
    """
    from facelib.files import replacing
    from facelib.formats.cascades import load_cascade, save_cascade
    from facelib.formats.labels.lists import read_photo_list
    from facelib.formats.vec import read_vec
    from facelib.training.inputs import gather
    from facelib.training.opencv_jobs import enough_of, schedule_for
    from facelib.training.trainer import fit

    out, checkpoint = data / "cascade.xml", data / "cascade.checkpoint"
    if data.is_dir():
        check_target(out, load_cascade)
    if family != "HAAR":
        click.echo(f"-featureType {family} is ignored: only Haar features are trained.", err=True)
    crops, backgrounds = list(read_vec(vec, (width, height))), read_photo_list(bg)
    schedule = schedule_for((width, height), len(crops), positives + negatives, stages)
    click.echo(
        f"-numPos, -numNeg and -numStages set only the size of the job. All {len(crops):,} samples are used.",
        err=True,
    )
    workers = threads if threads > 0 else None
    inputs = gather(crops, enough_of(backgrounds, schedule), schedule.window, threads=workers)
    data.mkdir(parents=True, exist_ok=True)
    model, report = fit(inputs, schedule, checkpoint=checkpoint, threads=workers)
    save_cascade(model, out)
    with replacing(data / "cascade.report.png") as file:
        report.picture().save(file, "PNG")
    checkpoint.unlink(missing_ok=True)
    click.echo(report)
    instead = "" if family == "HAAR" else f", with Haar features in place of {family}"
    click.echo(f"Saved {printable(out)}{instead}.", err=True)
