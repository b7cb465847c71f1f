"""`facelib evaluate`."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facelib.cli import _options
from facelib.errors import FacelibError

if TYPE_CHECKING:
    from facelib.evaluation import Curve

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@click.command("evaluate")
@click.argument("labels")
@_options.scanning
@_options.categories
@click.option(
    "--rule",
    metavar="RULE",
    help="When a box is right: boxes (it overlaps a label by over half their union), reframed (the same, "
    "after correcting the model's usual offset from the labels), mit-cmu, fddb or uiuc-cars.  "
    "[default: a public set's own, else boxes]",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Draw the curves in this PNG, SVG or PDF file.",
)
@_options.threads
@_options.as_json
def command(
    labels: str,
    categories: tuple[str, ...],
    rule: str | None,
    plot: Path | None,
    threads: int | None,
    as_json: bool,
    **scan: Any,
) -> None:
    """Score a model on labelled photos.

    LABELS is a COCO JSON file, a folder in Pascal VOC or YOLO form, OpenCV's info.dat, or one of the public
    sets mit-cmu, fddb and uiuc-cars, found through FACELIB_DATA.
    """
    from facelib import datasets
    from facelib.evaluation import evaluate
    from facelib.formats.cascades import load_cascade
    from facelib.formats.labels import read_labels

    if plot:
        _check_plot(plot)
    model = load_cascade(scan["model"])
    public: dict[str, Any] = {
        "mit-cmu": datasets.mit_cmu,
        "fddb": datasets.fddb,
        "uiuc-cars": datasets.uiuc_cars,
    }
    photos = public[labels]() if labels in public else read_labels(labels, categories)
    rule = rule or (labels if labels in public else "boxes")
    curve = evaluate(photos, rule=rule, workers=threads, progress=True, **{**scan, "model": model})

    true, false = curve.counts_at(model.min_score)
    if as_json:
        click.echo(
            json.dumps(
                {**_figures(curve), "default": {"min_score": model.min_score, "true": true, "false": false}}
            )
        )
    else:
        click.echo(curve)
        mistakes = _options.counted(false, "false positive")
        click.echo(
            f"{true / curve.objects:6.1%} found at the default score ({model.min_score:.3g}), with {mistakes}"
        )
    if plot:
        _draw(curve, Path(scan["model"] or "default model").name, plot)


def _figures(curve: "Curve") -> dict[str, Any]:
    return {
        "rule": curve.rule,
        "photos": len(curve.claims),
        "objects": curve.objects,
        "percent_found": curve.percent_found(),
        "equal_error_recall": curve.equal_error_recall,
        "average_precision": curve.average_precision,
        "curve": {name: getattr(curve, name)[1:].tolist() for name in ("thresholds", "true", "false")},
    }


def _check_plot(path: Path) -> None:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise FacelibError(f"{path}: a plot's name must end in {', '.join(PLOT_SUFFIXES)}")
    if not path.parent.is_dir():
        raise FacelibError(f"{path}: there is no folder {path.parent}")
    if not find_spec("matplotlib"):
        raise FacelibError("--plot needs matplotlib: pip install matplotlib")


def _draw(curve: "Curve", name: str, path: Path) -> None:
    from facelib.files import replacing
    from facelib.plots.evaluation import plot_curves

    with replacing(path) as file:
        plot_curves({name: curve}).savefig(file, format=path.suffix[1:].lower())
