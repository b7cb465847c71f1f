"""`facelib detect`."""

import json
import sys
from collections import Counter
from contextlib import closing, nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facelib.cli import _options
from facelib.cli._options import counted
from facelib.cli._starting import starting
from facelib.errors import FacelibError, printable

if TYPE_CHECKING:
    from facelib.cli._batch import Outcome

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("detect")
@click.argument("places", metavar="PHOTO_OR_FOLDER...", nargs=-1, required=True)
@_options.scanning
@click.option("--min-score", type=float, metavar="S", help="The lowest score to keep; -inf keeps every box.")
@_options.threads
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each photo.")
@click.option("--draw", type=FOLDER, metavar="DIR", help="Save a copy of each photo here, with its boxes.")
@click.option("--crop", type=FOLDER, metavar="DIR", help="Save each face here.")
def command(
    places: tuple[str, ...],
    threads: int | None,
    as_json: bool,
    draw: Path | None,
    crop: Path | None,
    **scan: Any,
) -> None:
    """Find the faces in photos and folders.

    A photo that cannot be read is reported, the others are still done, and the exit status is 1.
    No file is ever overwritten: a picture whose name is taken gets a number.
    """
    with starting():
        from tqdm import tqdm

        from facelib.batches import ROUND, SHORT_ROUND, checked_settings, map_in_order
        from facelib.cli._batch import Job, save_new

        job = Job(checked_settings(_options.given(scan)), draw, crop)
    first = list(islice(job.photos(places), 2))
    if not first:
        raise FacelibError(f"{', '.join(places)}: no photos there")
    many = len(first) > 1
    job.settings["threads"] = 1 if many else threads  # The threads share the photos, or else the one photo.
    if many:
        outcomes = map_in_order(job, job.photos(places), threads, SHORT_ROUND if job.outputs else ROUND)
    else:
        outcomes = (job(photo) for photo in first)

    watched = many and sys.stderr.isatty()
    total = sum(1 for _ in job.photos(places)) if watched else None
    tally: Counter[str] = Counter()
    with closing(outcomes), tqdm(total=total, unit=" photos", disable=not watched, leave=False) as bar:
        for outcome in outcomes:
            renamed = sum(save_new(path, content) != path for path, content in outcome.pictures)
            tally.update(faces=len(outcome.faces), pictures=len(outcome.pictures), renamed=renamed)
            tally["bad" if outcome.error else "photos"] += 1
            with (
                bar.external_write_mode()
                if watched and (outcome.error or sys.stdout.isatty())
                else nullcontext()
            ):
                _report(outcome, as_json)
            bar.update()
    if many or tally["pictures"]:
        click.echo(_summary(tally, job.outputs), err=True)
    if tally["bad"]:
        sys.exit(1)


def _report(outcome: "Outcome", as_json: bool) -> None:
    if outcome.error:
        click.echo(f"Error: {printable(outcome.error)}", err=True)
    if as_json:
        faces = [face._asdict() for face in outcome.faces]
        answer = {"error": outcome.error} if outcome.error else {"faces": faces}
        click.echo(json.dumps({"image": outcome.path, **answer}))
    elif not outcome.error:
        lines = [f"{printable(outcome.path)}: {counted(len(outcome.faces), 'face')}"]
        lines += [f"  {f.width}×{f.height} at x={f.x} y={f.y}, score {f.score:.2f}" for f in outcome.faces]
        click.echo("\n".join(lines))


def _summary(tally: Counter[str], folders: list[Path]) -> str:
    parts = [f"{counted(tally['faces'], 'face')} in {counted(tally['photos'], 'photo')}"]
    if tally["bad"]:
        parts.append(f"{counted(tally['bad'], 'file')} could not be read")
    if tally["pictures"]:
        places = " and ".join(map(printable, dict.fromkeys(folders)))
        parts.append(f"{counted(tally['pictures'], 'picture')} saved in {places}")
    if tally["renamed"]:
        parts.append(f"{tally['renamed']:,} of them numbered because the name was taken")
    return "; ".join(parts) + "."
