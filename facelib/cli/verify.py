"""`facelib verify`."""

import json
import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from facelib.cli import _options
from facelib.cli._options import counted
from facelib.cli._starting import starting
from facelib.errors import ImageError, printable

if TYPE_CHECKING:
    from facelib.verification.verdict import Verdict

FACE = click.IntRange(min=1)


@click.command("verify")
@click.argument("photos", metavar="[A B]", nargs=-1)
@click.option("--pairs", metavar="FILE", help="Verify the pairs in a CSV file, or a list in LFW's format.")
@click.option(
    "--photos", "folder", metavar="DIR", help="Where the listed photos are.  [default: beside FILE]"
)
@click.option("--model", metavar="M", help="A file from train-verifier.  [default: the shipped verifier]")
@click.option(
    "--false-accept-rate",
    type=float,
    metavar="R",
    help="The share of different pairs to let through.  [default: 0.01]",
)
@click.option("--face-a", type=FACE, metavar="N", help="Use the Nth face that detect lists for A.")
@click.option("--face-b", type=FACE, metavar="N", help="Use the Nth face that detect lists for B.")
@_options.threads
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each pair.")
def command(
    photos: tuple[str, ...],
    pairs: str | None,
    folder: str | None,
    face_a: int | None,
    face_b: int | None,
    threads: int | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Say whether two photos show the same person.

    The most prominent face of each photo is used, unless you choose another. The exit status is 0 for either
    verdict, and 1 if a photo cannot be read or shows no face. Not for access control or surveillance.
    """
    if len(photos) != (2 if pairs is None else 0):
        raise click.UsageError("Give two photos, or --pairs FILE.")
    if (folder if pairs is None else face_a or face_b) is not None:
        raise click.UsageError("--photos goes with --pairs; --face-a and --face-b go with two photos.")
    if pairs is not None:
        sys.exit(_many(pairs, folder, as_json, workers=threads, **settings))

    with starting():
        from facelib.verification.verdict import verify

    faces = face_a and face_a - 1, face_b and face_b - 1
    try:
        verdict = verify(*photos, faces=faces, threads=threads, **settings)
    except ImageError as error:
        if as_json:
            click.echo(_as_json(photos, None, error))
        raise
    if as_json:
        click.echo(_as_json(photos, verdict))
        return
    click.echo(verdict)
    for photo, (face, _, others) in zip(photos, verdict.subjects, strict=True):
        ignored = f", not the {counted(others, 'other face')}" if others else ""
        click.echo(
            f"  {printable(photo)}: the {face.width}×{face.height} face at x={face.x} y={face.y}{ignored}"
        )


def _many(file: str, folder: str | None, as_json: bool, **settings: Any) -> int:
    with starting():
        from tqdm import tqdm

        from facelib.formats.pair_lists import read_pairs
        from facelib.verification.verdict import verify_pairs

    listed, tally = read_pairs(file, folder), Counter[str]()
    comparisons = verify_pairs([(pair.first, pair.second) for pair in listed], **settings)
    hidden = sys.stdout.isatty() or None  # On a terminal the verdicts are their own progress.
    for pair, (a, b, verdict, error) in zip(
        tqdm(listed, unit=" pairs", disable=hidden, leave=False), comparisons, strict=True
    ):
        word = "refused" if verdict is None else "same" if verdict.same else "different"
        tally[word] += 1
        tally["labelled"] += pair.same is not None
        tally["right"] += verdict is not None and verdict.same == pair.same
        if error:
            click.echo(f"Error: {printable(error)}", err=True)
        if as_json:
            click.echo(_as_json((a, b), verdict, error))
        else:
            score = "" if verdict is None else f"{verdict.score:.2f}"
            click.echo("\t".join([word, score, printable(a), printable(b)]))
    summary = ", ".join(f"{tally[word]:,} {word}" for word in ("same", "different", "refused"))
    if tally["labelled"]:
        summary += f"; {tally['right'] / tally['labelled']:.1%} agree with the list"
    click.echo(f"{counted(len(listed), 'pair')}: {summary}.", err=True)
    return 1 if tally["refused"] else 0


def _as_json(photos: tuple[object, ...], verdict: "Verdict | None", error: Exception | None = None) -> str:
    answer: dict[str, Any] = {"images": [str(photo) for photo in photos]}
    if verdict is None:
        return json.dumps(answer | {"error": str(error)})
    answer |= {name: getattr(verdict, name) for name in ("same", "score", "threshold", "false_accept_rate")}
    return json.dumps(answer | {"faces": [face._asdict() for face in verdict.faces]})
