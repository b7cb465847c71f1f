"""Keep the API reference to what the library itself documents."""

from typing import Any

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata


def skip_borrowed(app: Sphinx, what: str, name: str, member: Any, skip: bool, options: Any) -> bool | None:
    """Leave out the members that scikit-learn, tuples and sequences bring, and tuples' empty field notes."""
    home = getattr(member, "__module__", None) or ""
    borrowed = callable(member) and not home.startswith("facelib")
    return borrowed or (member.__doc__ or "").startswith("Alias for field") or None


def drop_package_summary(
    app: Sphinx, what: str, name: str, member: Any, options: Any, lines: list[str]
) -> None:
    """The package's names are listed in the middle of a section, where its own summary would stray."""
    if (what, name) == ("module", "facelib"):
        lines.clear()


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("autodoc-skip-member", skip_borrowed)
    app.connect("autodoc-process-docstring", drop_package_summary)
    return {"parallel_read_safe": True}
