"""What the commands that take OpenCV's flags share."""

import re
from collections.abc import Mapping
from typing import Any

import click

from facelib.errors import printable

SIDE = click.IntRange(1, 4096)
width = click.option("-w", "width", type=SIDE, default=24, show_default=True, help="The samples' width.")
height = click.option("-h", "height", type=SIDE, default=24, show_default=True, help="The samples' height.")


class OpenCVCommand(click.Command):
    """Like OpenCV's tools, it runs whatever other flags it is given. Unlike them, it says so."""

    def __init__(self, *arguments: Any, ignored: Mapping[str, str], **settings: Any) -> None:
        settings |= {"context_settings": {"help_option_names": ["--help"]}, "no_args_is_help": True}
        super().__init__(*arguments, **settings)
        self.ignored = {flag: reason for flags, reason in ignored.items() for flag in flags.split()}

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {flag for option in self.get_params(ctx) for flag in option.opts}
        kept, keeping = [], True
        for word in args:
            if re.fullmatch(r"--?[A-Za-z][\w-]*", word) and not (keeping := word in known):
                reason = self.ignored.get(word, "it is not one of this tool's flags")
                click.echo(f"{printable(word)} is ignored: {reason}.", err=True)
            if keeping:
                kept.append(word)
        return super().parse_args(ctx, kept)
