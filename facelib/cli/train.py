"""`facelib train`."""

import re
from pathlib import Path

import click

from facelib.cli import _options
from facelib.cli._targets import check_target
from facelib.errors import printable


def _window(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d{1,9})(?:\s*[xX×,]\s*(\d{1,9}))?", text.strip())
    if not sides:
        raise click.BadParameter(f"{text!r} is not a width and a height, such as 50x20")
    return int(sides[1]), int(sides[2] or sides[1])


@click.command("train")
@click.argument("positives")
@click.argument("backgrounds", required=False)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="MODEL",
    help="The model file to write: .npz, or .xml for OpenCV.",
)
@click.option(
    "--window",
    default="24x24",
    callback=_window,
    metavar="WxH",
    show_default=True,
    help="The object's shape, at the smallest size to be found.",
)
@click.option("--family", metavar="NAME", help="The features: channels (the default) or haar.")
@click.option("--no-mirror", is_flag=True, help="Do not learn the object's mirror image, as for text.")
@click.option(
    "--effort",
    default=1.0,
    metavar="E",
    show_default=True,
    help="Scales the samples and the time: 0.01 to 4.",
)
@_options.categories
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="The same seed gives the same model."
)
@_options.threads
def command(
    positives: str,
    backgrounds: str | None,
    out: Path,
    window: tuple[int, int],
    family: str | None,
    no_mirror: bool,
    effort: float,
    categories: tuple[str, ...],
    seed: int,
    threads: int | None,
) -> None:
    """Train a detector for an object of your own.

    POSITIVES is a folder of crops, or photos with boxes in COCO JSON, Pascal VOC or YOLO form. BACKGROUNDS is
    a folder of photos without the object; photos with boxes can do without it.

    If it is stopped, the same command carries on from where it was. A picture of the report is saved beside
    the model.
    """
    from facelib.files import replacing
    from facelib.formats.cascades import is_for_opencv, load_cascade, save_cascade
    from facelib.training.trainer import train

    check_target(out, load_cascade)
    checkpoint, picture = (out.with_name(out.name + ending) for ending in (".checkpoint", ".report.png"))
    model, report = train(
        positives,
        backgrounds,
        window,
        seed,
        family=family,
        effort=effort,
        for_opencv=is_for_opencv(out),
        mirror=not no_mirror,
        categories=categories,
        checkpoint=checkpoint,
        threads=threads,
    )
    save_cascade(model, out)
    with replacing(picture) as file:
        report.picture().save(file, "PNG")
    checkpoint.unlink(missing_ok=True)
    click.echo(report)
    click.echo(f"Saved {printable(out)}, and the report's picture as {printable(picture)}.", err=True)
