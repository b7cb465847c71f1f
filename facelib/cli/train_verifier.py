"""`facelib train-verifier`."""

from pathlib import Path

import click

from facelib.cli import _options
from facelib.cli._targets import check_target
from facelib.errors import printable


@click.command("train-verifier")
@click.argument("people")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="MODEL",
    help="The .npz file to write.",
)
@click.option(
    "--threshold-only", is_flag=True, help="Keep the shipped verifier, and measure only its threshold."
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="The same seed gives the same model.",
)
@_options.threads
def command(people: str, out: Path, threshold_only: bool, seed: int, threads: int | None) -> None:
    """Train a verifier on photos of your own.

    PEOPLE holds a folder of photos for each person. Learning faces afresh takes hundreds of people; with
    fewer, --threshold-only usually does better. Photos that show no face are left out, and named.
    """
    from facelib.verification.training import calibrate_verifier, train_verifier
    from facelib.verification.verifier import load_verifier, save_verifier

    check_target(out, load_verifier, "verifier")
    model = (
        calibrate_verifier(people, threads=threads)
        if threshold_only
        else train_verifier(people, seed, threads)
    )
    save_verifier(model, out)
    calibration = model.calibration
    click.echo(
        f"Saved {printable(out)}. Its threshold is {calibration.threshold():.1f}, "
        f"for {100 * calibration.default_rate:g}% false accepts."
    )
