"""The package keeps the order that the manual gives it."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "chapters/reference/contributing.md").read_text("utf-8")
ORDER = re.findall(r"`(\w+)(?:\.py|/)`", PAGE.partition("## The package")[2].partition("\n## ")[0])


def test_a_module_imports_only_from_those_before_it():
    upward = set()
    for file in (ROOT / "facelib").rglob("*.py"):
        part = file.relative_to(ROOT / "facelib").parts[0].removesuffix(".py")
        if not part.startswith("__"):
            assert part in ORDER, f"give {part} its place in contributing.md"
            used = re.findall(
                r"^ *from facelib(?:\.| import )([a-z]\w*)", file.read_text("utf-8"), re.MULTILINE
            )
            upward |= {(part, other) for other in used if ORDER.index(other) > ORDER.index(part)}
    assert upward == {("explanation", "plots")}
