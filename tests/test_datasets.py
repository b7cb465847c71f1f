import os
from pathlib import PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pytest

from facelib import datasets
from facelib.errors import DataError, MissingDataError, SettingError


def needs(*names):
    return pytest.mark.skipif(not datasets.available(*names), reason=f"FACELIB_DATA lacks {names}")


def test_a_missing_set_says_where_to_get_it(monkeypatch):
    monkeypatch.delenv("FACELIB_DATA", raising=False)
    with pytest.raises(MissingDataError, match=r"not found: get .*https://.*FACELIB_DATA"):
        datasets.mtfl()
    assert not datasets.available("fddb")
    with pytest.raises(SettingError, match="choose from"):
        datasets.find("nothing")


def test_a_part_of_a_set_is_refused_and_a_whole_copy_is_preferred(tmp_path, monkeypatch):
    for root, count in ("part", 273), ("whole", 273):
        (tmp_path / root / "backgrounds-sun").mkdir(parents=True)
        for name in [*map(str, range(count)), "._fork"]:
            (tmp_path / root / "backgrounds-sun" / f"{name}.jpg").touch()
    monkeypatch.setenv("FACELIB_DATA", os.pathsep.join([str(tmp_path / "part"), str(tmp_path / "whole")]))
    with pytest.raises(MissingDataError, match="273 of 274"):
        datasets.find("backgrounds-sun")
    (tmp_path / "whole/backgrounds-sun/market_outdoor_sun_bnshngjecrewktzn.jpg").touch()
    assert datasets.find("backgrounds-sun") == tmp_path / "whole/backgrounds-sun"
    assert len(datasets.backgrounds(["backgrounds-sun"])) == 273


def test_an_ellipse_becomes_its_box_and_a_short_list_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("FACELIB_DATA", str(tmp_path))
    listing = tmp_path / "fddb/FDDB-folds/FDDB-fold-07-ellipseList.txt"
    listing.parent.mkdir(parents=True)
    listing.write_bytes(b"2002/img_1\r\n1\r\n30 20 1.5 100 90  1\r\n\r\n")
    (photo,) = datasets.fddb([7])
    assert photo.path == tmp_path / "fddb/originalPics/2002/img_1.jpg"
    assert photo.boxes.tolist() == [[80, 60, 40, 60]] and photo.angles == pytest.approx([1.5 - np.pi / 2])
    listing.write_text("2002/img_1\n2\n30 20 1.5 100 90  1\n")
    with pytest.raises(DataError, match=r"07-ellipseList.*cut short"):
        datasets.fddb()
    with pytest.raises(DataError, match="fold-01"):
        datasets.fddb([1])


@needs("mit-cmu", "uiuc-cars")
def test_the_test_sets_have_their_published_counts():
    sets = datasets.mit_cmu(), datasets.uiuc_cars(), datasets.uiuc_cars(multi_scale=False)
    counts = [(len(photos), sum(len(photo.boxes) for photo in photos)) for photos in sets]
    assert counts == [(130, 511), (108, 139), (170, 200)]
    assert all(photo.path.exists() for photos in sets for photo in photos)
    assert sets[2][0].boxes.tolist() == [[26, 48, 100, 40]]


@needs("uiuc-cars", "viola-jones-24", "orl")
def test_the_training_sets_have_their_published_shapes():
    shapes = [part.shape for part in (*datasets.uiuc_training(), *datasets.viola_jones())]
    assert shapes == [(550, 40, 100), (500, 40, 100), (4916, 24, 24), (7872, 24, 24)]
    assert np.unique(datasets.orl().people, return_counts=True)[1].tolist() == [10] * 40


@needs("mtfl", "mtfl-lists")
def test_landmarks_are_in_order_and_lfw_is_kept_apart():
    paths, points = datasets.mtfl()
    assert len(paths) == 7876 + 2995 and not any(path.parent.name == "lfw_5590" for path in paths)
    for part in points[:7876], points[7876:]:
        assert np.mean((part[:, 0, 0] < part[:, 1, 0]) & (part[:, 0, 1] < part[:, 3, 1])) > 0.99


@needs("lfw", "lfw-lists")
def test_lfw_has_ten_balanced_folds():
    pairs = datasets.lfw_pairs()
    assert np.bincount(pairs.folds, pairs.same).tolist() == [300] * 10 and len(pairs.same) == 6000
    assert len(set(datasets.lfw().people)) == 5749


def test_files_come_in_the_same_order_on_windows():
    paths = [PureWindowsPath(name) for name in ("s1/1.pgm", "s10/1.pgm", "s2/1.pgm")]
    assert datasets._files(SimpleNamespace(glob=lambda _: paths[::-1]), "*") == paths
