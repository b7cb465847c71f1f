"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

threads = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="Threads to use.  [default: one a core]"
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
categories = click.option(
    "--category",
    "categories",
    multiple=True,
    metavar="NAME",
    help="The kind of object to take, where the labels hold several. It may be repeated.",
)
_SCANNING: list[Decorator] = [
    click.option("--model", metavar="M", help="A model file, or the name of a shipped model, such as haar."),
    click.option("--min-size", type=int, metavar="N", help="The narrowest box to look for, in pixels."),
    click.option("--max-size", type=int, metavar="N", help="The widest box to look for, in pixels."),
    click.option("--scale-factor", type=float, metavar="F", help="The ratio of each size tried to the last."),
]


def scanning(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that go to `detect` under the same names."""
    for option in reversed(_SCANNING):
        command = option(command)
    return command


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave, so that the others keep the library's defaults."""
    return {name: value for name, value in options.items() if value is not None}


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
