import json
import shutil

import pytest
from click.testing import CliRunner
from PIL import Image

from facelib import detect, evaluate, samples
from facelib.cli import main


def run(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def labels(tmp_path):
    """The montage's six faces, and two that are not there."""
    shutil.copy(samples.photo_path("montage"), tmp_path)
    boxes = [face[:4] for face in detect(tmp_path / "montage.jpg")[:6]] + [(0, 0, 9, 9), (20, 0, 9, 9)]
    document = {
        "images": [{"id": 1, "file_name": "montage.jpg"}],
        "annotations": [{"image_id": 1, "bbox": box} for box in boxes],
    }
    (tmp_path / "labels.json").write_text(json.dumps(document))
    return tmp_path / "labels.json"


def test_it_prints_the_figures_and_draws_the_curve(labels, tmp_path):
    result = run(labels, "--plot", tmp_path / "curve.png")
    assert "8 objects" in result.stdout and "75.0% found at 0 false positives" in result.stdout
    assert Image.open(tmp_path / "curve.png").width > 600
    figures = json.loads(run(labels, "--json").stdout)
    assert figures["average_precision"] == 0.75 and figures["curve"]["true"][:6] == [1, 2, 3, 4, 5, 6]


def test_refusals(labels, tmp_path, monkeypatch):
    monkeypatch.delenv("FACELIB_DATA", raising=False)
    cases = {"FACELIB_DATA": ["fddb"], "no rule": [labels, "--rule", "x"], ".png": [labels, "--plot", labels]}
    for message, arguments in cases.items():
        result = run(*arguments)
        assert result.exit_code == 1 and message in result.stderr and result.stderr.count("\n") == 1


def test_python_chooses_a_category_as_the_command_does(labels):
    document = json.loads(labels.read_text())
    for number, annotation in enumerate(document["annotations"]):
        annotation["category_id"] = "face" if number < 6 else "speck"
    labels.write_text(json.dumps(document))
    assert evaluate(labels, categories="face").objects == 6
    assert "6 objects" in run(labels, "--category", "face").stdout
