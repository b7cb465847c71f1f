"""The `facelib` command. Each sub-command is a module here, which imports the library only when it runs."""

import errno
import io
import logging
import os
import pkgutil
import sys
import warnings
from importlib import import_module

import click

from facelib import __version__
from facelib.errors import FacelibError, printable

INTERRUPTED, PIPE_CLOSED = 130, 141  # What a shell reports for SIGINT and SIGPIPE.


class Commands(click.Group):
    """Finds each sub-command as `command` in the module of the same name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command

    def invoke(self, ctx: click.Context) -> None:
        warnings.filterwarnings("ignore", module="PIL")  # It remarks on odd metadata, which we do not use.
        if isinstance(sys.stdout, io.TextIOWrapper):  # A redirected Windows console cannot spell every name.
            sys.stdout.reconfigure(errors="backslashreplace")
        logging.getLogger("facelib").addFilter(_as_plain_text)
        try:
            super().invoke(ctx)
        except FacelibError as error:
            raise click.ClickException(printable(error)) from error
        except MemoryError as error:
            raise click.ClickException("out of memory") from error
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except OSError as error:
            if _is_closed_pipe(error):
                # Python flushes standard output again on the way out.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                ctx.exit(PIPE_CLOSED)
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(printable(f"{place}{error.strerror or error}")) from error


def _as_plain_text(record: logging.LogRecord) -> bool:
    """The library's warnings name files too."""
    record.msg, record.args = printable(record.getMessage()), ()
    return True


def _is_closed_pipe(error: OSError) -> bool:
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return on_windows or isinstance(error, BrokenPipeError)


@click.group("facelib", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Find faces in photos, compare them, and train detectors of your own."""
