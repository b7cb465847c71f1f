"""What every command shares."""

import errno
import sys

from click.testing import CliRunner
from PIL import Image

from facelib import cli
from facelib.errors import printable


def test_any_kind_of_space_stays_in_a_name_and_control_characters_do_not():
    assert printable("10.30\u202fAM\u3000a\n\x1b.png") == "10.30\u202fAM\u3000a\\n\\x1b.png"


def test_a_warning_is_plain_text(tmp_path, caplog):
    Image.new("L", (40, 40), 200).save(tmp_path / "logo.png")
    (listing := tmp_path / "bg\u202e.txt").write_text("logo.png\ngone.png\n")
    line = [
        "createsamples",
        "-img",
        tmp_path / "logo.png",
        "-bg",
        listing,
        "-vec",
        tmp_path / "a.vec",
        "-num",
        1,
    ]
    assert CliRunner().invoke(cli.main, list(map(str, line))).exit_code == 0
    assert "bg\\u202e.txt: lines that name no photo" in caplog.text


def test_windows_reports_a_closed_pipe_as_an_invalid_argument(monkeypatch):
    invalid, bad_name = OSError(errno.EINVAL, "Invalid"), OSError(errno.EINVAL, "Invalid", "a?.jpg")
    for platform, expected in ("linux", False), ("win32", True):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            answers = [cli._is_closed_pipe(error) for error in (BrokenPipeError(), invalid, bad_name)]
        assert answers == [True, expected, False]
