"""The manual's command lines, from one picture to a cascade that OpenCV runs."""

import re
from contextlib import chdir
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw

from facelib import samples
from facelib.cli import main
from facelib.formats.labels import read_labels
from facelib.formats.vec import read_vec
from facelib.opencv import CascadeClassifier
from facelib.synthesis import Distortion, samples_from
from tests.opencv_files import assert_same_detections

PAGE = Path(__file__).parents[2] / "chapters/reference/moving-from-opencv.md"


def logo():
    picture = Image.new("L", (96, 96), 0)
    pen = ImageDraw.Draw(picture)
    pen.ellipse((0, 0, 95, 95), 240)
    pen.polygon([(25, 20), (25, 76), (80, 48)], 90)
    return picture


def run(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def folder(tmp_path):
    logo().save(tmp_path / "logo.png")
    for name, pixels in samples.backgrounds().items():
        Image.fromarray(pixels[:160, :200]).save(tmp_path / f"{name}.png")
    (tmp_path / "bg.txt").write_text("\n".join(f"{name}.png" for name in samples.backgrounds()))
    with chdir(tmp_path):
        yield tmp_path


def test_the_manuals_commands_train_a_cascade_that_opencv_runs(folder):
    text = PAGE.read_text("utf-8").replace("\\\n", "")
    said = "".join(map(run, re.findall(r"^\$ facelib (.*)", text, re.MULTILINE)))
    assert "-minHitRate is ignored" in said
    run("createsamples -img logo.png -bg bg.txt -info test/info.lst -maxxangle 0.2 -maxyangle 0.2 -rngseed 1")
    ours, theirs = CascadeClassifier("model/cascade.xml"), cv2.CascadeClassifier("model/cascade.xml")
    photos, hits, boxes = read_labels("test"), 0, 0
    for photo in photos:
        image = cv2.imread(photo.path)
        boxes += assert_same_detections(ours, theirs, image)
        hits += any(abs(box - photo.boxes[0]).max() < box[2] / 4 for box in theirs.detectMultiScale(image))
    assert hits >= 0.8 * len(photos) > 0 and boxes <= hits + 2


def test_listed_boxes_are_cropped(folder):
    Path("info.dat").write_text("logo.png 2 0 0 96 48 24 24 48 48\nlogo.png 1 0 0 9 9\n")
    said = run("createsamples -info info.dat -vec a.vec -num 2 -w 12 -h 8 -show 4.0 -nonsym")
    assert "-show is ignored" in said and "-nonsym is ignored" in said
    parts = np.asarray(logo())[:48], np.asarray(logo())[24:72, 24:72]
    expected = [cv2.resize(part, (12, 8), interpolation=cv2.INTER_AREA) for part in parts]
    np.testing.assert_allclose(read_vec("a.vec", (12, 8)), expected, atol=1)


@pytest.mark.parametrize(
    "line",
    [
        "createsamples -img logo.png -bg bg.txt -info bg.txt",
        "createsamples -img logo.png -vec bg.txt",
        "createsamples -img logo.png -vec a.vec -bgthresh 255",
        "createsamples -img logo.png -vec a.vec -maxzangle nan",
        "traincascade -data model -vec logo.png -bg bg.txt -acceptanceRatioBreakValue -1",
    ],
)
def test_refusals_write_nothing(folder, line):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert CliRunner().invoke(main, line.split(), catch_exceptions=False).exit_code == 1
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("inverted", [0, 1])
def test_an_undistorted_sample_is_the_picture_on_its_background(inverted):
    still, ground = Distortion((0, 0, 0), brightness=0, inverted=inverted), np.full((50, 50), 130, np.uint8)
    picture = np.asarray(logo())
    laid = np.where(picture == 0, 130, 255 - picture if inverted else picture).astype(np.uint8)
    (sample,) = samples_from(picture, 1, (24, 24), [ground], still)
    assert cv2.absdiff(sample, cv2.resize(laid, (24, 24), interpolation=cv2.INTER_AREA)).mean() < 2


def test_a_picture_with_its_own_transparency_is_cut_out_by_that(tmp_path):
    still, ground = Distortion((0, 0, 0), brightness=0), np.full((50, 50), 130, np.uint8)
    black_half = np.zeros((72, 72, 4), np.uint8)
    black_half[:, :36, 3] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(black_half)).save(tmp_path / "turned.png", exif=exif)
    for picture in black_half, black_half / 255, Image.fromarray(black_half), tmp_path / "turned.png":
        (sample,) = samples_from(picture, 1, (24, 24), [ground], still)
        assert sample.tolist() == [[0] * 12 + [130] * 12] * 24


def test_another_feature_type_is_named_again_at_the_end_and_an_unknown_one_refused(folder):
    run("createsamples -img logo.png -bg bg.txt -vec a.vec -num 30 -w 12 -h 12")
    line = "traincascade -data model -vec a.vec -bg bg.txt -w 12 -h 12 -numStages 1 -featureType"
    assert run(f"{line} lbp").endswith("with Haar features in place of LBP.\n")
    assert CliRunner().invoke(main, f"{line} LPB".split()).exit_code == 2
    Path("model/cascade.xml").write_text("<notes/>")
    assert "will not be replaced" in CliRunner().invoke(main, f"{line} HAAR".split()).stderr
    assert Path("model/cascade.xml").read_text() == "<notes/>"
