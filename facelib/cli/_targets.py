"""Where a command may save a model."""

import os
from collections.abc import Callable
from pathlib import Path

from facelib.errors import FacelibError, ModelError


def check_target(out: Path, load: Callable[[Path], object], kind: str = "model") -> None:
    """Refuse now what would fail only after the work, or would destroy anything but an earlier model."""
    if not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
        raise FacelibError(f"{out}: cannot be written: {out.parent} is not a folder that can be written to")
    if out.exists() and out.stat().st_size:
        try:
            load(out)
        except ModelError as error:
            raise FacelibError(f"{out}: exists and is not a {kind}, so it will not be replaced") from error
