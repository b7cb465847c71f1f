"""`facelib inspect`."""

import json
from typing import TYPE_CHECKING, Any

import click

from facelib.cli import _options
from facelib.cli._options import counted
from facelib.errors import printable

if TYPE_CHECKING:
    from facelib.cascade import Cascade

STAGES_SHOWN = 30


@click.command("inspect")
@click.argument("model", required=False)
@_options.as_json
def command(model: str | None, as_json: bool) -> None:
    """Describe a model.

    MODEL is a file, or a shipped model: channels (the default) or haar.
    """
    from facelib.formats.cascades import load_cascade

    facts = _facts(load_cascade(model))
    click.echo(json.dumps(facts) if as_json else _text(facts))


def _facts(cascade: "Cascade") -> dict[str, Any]:
    nodes, look = cascade.tree_starts[cascade.stage_starts], cascade.second_look
    stages = zip(cascade.stage_sizes, nodes[1:] - nodes[:-1], cascade.stage_thresholds, strict=True)
    return {
        "description": cascade.description,
        "family": cascade.family,
        "window": cascade.window,
        "soft": cascade.soft,
        "two_sided": cascade.two_sided,
        "trees": len(cascade.tree_sizes),
        "nodes": len(cascade.features),
        "largest_tree": int(cascade.tree_sizes.max()),
        "second_look": look and {"steps": len(look.steps), "templates": len(look.templates)},
        "scale_factor": cascade.scale_factor,
        "min_score": cascade.min_score,
        "stages": [{"trees": int(t), "nodes": int(n), "threshold": float(cut)} for t, n, cut in stages],
    }


def _text(facts: dict[str, Any]) -> str:
    kind = "soft: the score runs on through the stages" if facts["soft"] else "staged: each stage starts at 0"
    look = facts["second_look"]
    lines = [
        *map(printable, facts["description"].splitlines()),
        f"Features  {facts['family']}",
        "Window    {}×{} pixels".format(*facts["window"]),
        f"Cascade   {kind}" + "; its mirror image runs too" * facts["two_sided"],
        f"Size      {counted(len(facts['stages']), 'stage')}, {counted(facts['trees'], 'tree')}, "
        f"{counted(facts['nodes'], 'node')} (at most {facts['largest_tree']} a tree)",
        *(
            ["Then      a second look at each box: {steps} steps, {templates} templates".format(**look)]
            if look
            else []
        ),
        f"Defaults  --scale-factor {facts['scale_factor']:g} --min-score {facts['min_score']:g}",
        "\nStage  Trees  Nodes  Threshold",
    ]
    rows = [
        f"{number:5} {stage['trees']:6} {stage['nodes']:6} {stage['threshold']:10.4g}"
        for number, stage in enumerate(facts["stages"], 1)
    ]
    if len(rows) > STAGES_SHOWN:
        rows[8:-2] = [f"    … {len(rows) - 10} more, which --json lists"]
    return "\n".join(lines + rows)
