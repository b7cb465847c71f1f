"""`facelib convert`."""

from pathlib import Path

import click

from facelib.cli._targets import check_target
from facelib.errors import SettingError, printable


@click.command("convert")
@click.argument("source", metavar="IN")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
def command(source: str, out: Path) -> None:
    """Convert a model to or from OpenCV's XML.

    IN is any model file. OUT ends in .xml or .xml.gz for OpenCV, or in .npz, which is smaller and loads
    sooner. A model that OpenCV cannot run is refused, with the reason.
    """
    from facelib.formats.cascades import is_for_opencv, load_cascade, save_cascade

    if not (is_for_opencv(out) or out.name.lower().endswith(".npz")):
        raise SettingError(f"{out}: the name must end in .xml, .xml.gz or .npz, to say which form to write")
    model = load_cascade(source)
    if out.exists() and Path(source).exists() and out.samefile(source):
        raise SettingError(f"{out}: is the file being converted; choose another name")
    check_target(out, load_cascade)
    save_cascade(model, out)
    click.echo(f"Saved {printable(out)}.", err=True)
