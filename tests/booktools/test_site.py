"""The site's extension, on a tiny book with the real settings."""

import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from booktools import ROOT
from booktools.colab import set_setup_cell
from booktools.refresh import METADATA

ADDRESS = "https://github.com/owner/faces"
RESULT = {
    "command": "python -m it",
    "machine": "a laptop",
    "rows": {"a<b": {"at": [0.951]}, "c": {"at": [0.9]}},
}
INDEX = """# Index
Found {result}`it/rows/c/at/0:.0%`.

```{result-table} it/rows
Name
Found = at/0:.1%
```

```{eval-rst}
.. automodule:: facelib
   :members: FacelibError
```
"""


def picture_cell(text):
    output = new_output("display_data", {"image/png": "AAAA", "text/plain": text})
    return new_code_cell("draw()", outputs=[output])


def build(folder, address, cell_address, index, cells):
    """Return the chapter, the first page and the warnings. It builds as on a machine without npm."""
    config = yaml.safe_load((ROOT / "_config.yml").read_bytes())
    config["repository"]["url"], config["bibtex_bibfiles"] = address, ["empty.bib"]
    config["sphinx"]["local_extensions"] = {"booktools.site": str(ROOT)}
    del config["sphinx"]["config"]["html_favicon"]
    notebook = new_notebook(cells=[new_markdown_cell("# One\n$x$"), *cells], metadata=METADATA)
    set_setup_cell(notebook, cell_address, "main")
    for name, text in {
        "_config.yml": yaml.dump(config),
        "_toc.yml": "format: jb-book\nroot: index\nchapters:\n- file: chapters/one",
        "index.md": index,
        "empty.bib": "",
        "chapters/one.ipynb": nbformat.writes(notebook),
        "data/results/it.json": json.dumps(RESULT),
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    commands = Path(sys.executable).parent
    command = [commands / "jupyter-book", "build", "--quiet", folder]
    run = subprocess.run(command, env=os.environ | {"PATH": str(commands)}, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    pages = (folder / "_build/html" / name for name in ("chapters/one.html", "index.html"))
    return *(BeautifulSoup(page.read_bytes(), "html.parser") for page in pages), run.stderr


@pytest.fixture(scope="module")
def sound_book(tmp_path_factory):
    upload = new_code_cell("upload()", outputs=[new_output("stream", text="dead")])
    upload.metadata.tags = ["needs-kernel"]
    return build(tmp_path_factory.mktemp("book"), ADDRESS, ADDRESS, INDEX, [picture_cell("A face."), upload])


def test_without_npm_it_builds_with_the_usual_links(sound_book):
    chapter, _, warnings = sound_book
    assert warnings == ""
    assert chapter.select_one("script[src*=mathjax]")["src"].startswith("https://")


def test_the_address_gives_launch_buttons(sound_book):
    chapter, _, _ = sound_book
    assert [link["href"] for link in chapter.select(".dropdown-launch-buttons a")] == [
        "https://mybinder.org/v2/gh/owner/faces/main?urlpath=lab/tree/chapters/one.ipynb",
        "https://colab.research.google.com/github/owner/faces/blob/main/chapters/one.ipynb",
    ]
    assert "google.colab" not in chapter.article.text


def test_outputs_suit_a_page_with_no_kernel(sound_book):
    chapter, _, _ = sound_book
    assert chapter.article.img["alt"] == "A face."
    assert "make serve" in chapter.article.text
    assert "dead" not in chapter.article.text


def test_results_come_from_their_file(sound_book):
    _, index, _ = sound_book
    assert [cell.text for cell in index.select("th, td")] == ["Name", "Found", "a<b", "95.1%", "c", "90.0%"]
    assert "Found 90%." in index.article.text
    assert "Recorded by python -m it on a laptop." in index.article.text


def test_the_packages_names_are_listed_without_its_summary(sound_book):
    _, index, _ = sound_book
    assert "The base of every refusal" in index.article.text
    assert "Classical face detection" not in index.article.text


def test_no_address_gives_no_button_and_faults_give_warnings(tmp_path):
    chapter, _, warnings = build(tmp_path, "", "", INDEX.replace("rows", "gone"), [picture_cell("<Figure>")])
    assert chapter.select("a[href*=github], a[href*=binder], a[href*=colab]") == []
    for warning in "no result it/gone", "no table of it/gone", "no alt text":
        assert warning in warnings


def test_a_new_address_asks_for_a_refresh(tmp_path):
    assert "run `make refresh`" in build(tmp_path, ADDRESS, "", INDEX, [])[2]
