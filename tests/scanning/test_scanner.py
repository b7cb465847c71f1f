from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelib.cascade import window_score
from facelib.features.values import WindowTable
from facelib.images import as_grey
from facelib.scanning import scanner, tiles
from facelib.scanning.kernels import table_scores
from facelib.scanning.pyramid import Level, Pyramid, pyramid
from facelib.scanning.scanner import patch_scores, scan
from tests.cascades import random_cascade, textured

seeds = st.integers(0, 2**32)
quick = settings(max_examples=12, deadline=None, derandomize=True)


def as_dict(windows):
    return {(level, x, y): score for level, x, y, score in zip(*windows, strict=True)}


def every_window(level, cascade):
    y, x = np.mgrid[: level.rows, : level.columns].reshape(2, -1) * level.stride
    x, y = x + level.left, y + level.top
    return x, y, level.cut(x, y, cascade.window, cascade.kind.MARGIN)


@pytest.mark.parametrize(("family", "stride"), [("haar", 1), ("haar", 2), ("channels", 2), ("lbp", 2)])
@quick
@given(seed=seeds, soft=st.booleans())
def test_the_tuned_scan_gives_the_plain_score(family, stride, seed, soft):
    rng = np.random.default_rng(seed)
    cascade = random_cascade(rng, family, window=tuple(rng.integers(8, 14, 2).tolist()), soft=soft)
    (level,) = pyramid(textured(rng, *rng.integers(16, 15 * stride + 5, 2)), cascade.window, [1.1], stride)
    x, y, patches = every_window(level, cascade)
    plain = np.array([window_score(cascade, patch) for patch in patches])
    accepted = plain > -np.inf
    assert as_dict(scan(cascade, [level])) == as_dict(
        (0 * x[accepted], x[accepted], y[accepted], plain[accepted])
    )
    assert patch_scores(cascade, patches).tolist() == plain.tolist()
    if soft:
        table = WindowTable(cascade.kind, cascade.recipe(stride), patches)
        assert table_scores(cascade, table)[accepted].tolist() == plain[accepted].tolist()


@pytest.mark.parametrize("family", ["haar", "channels"])
def test_tiles_and_threads_change_nothing(family, monkeypatch):
    rng = np.random.default_rng(3)
    cascade = random_cascade(rng, family)
    levels = pyramid(textured(rng, 301, 415), cascade.window, [1, 1.7, 4.5])
    whole = scan(cascade, levels, threads=1)
    assert len(whole.score) > 100
    assert all(map(np.array_equal, whole, scan(cascade, levels, threads=5)))
    monkeypatch.setattr(tiles, "TILE_COLUMNS", 23)
    monkeypatch.setattr(tiles, "TILE_WINDOWS", 1)
    monkeypatch.setattr(scanner, "jobs_for", tiles.jobs_for.__wrapped__)
    assert as_dict(scan(cascade, levels)) == as_dict(whole)


def test_a_two_sided_cascade_also_scores_the_mirror_image():
    rng = np.random.default_rng(3)
    one = random_cascade(rng, "channels")
    both = replace(one, two_sided=True)
    (level,) = pyramid(textured(rng, 30, 30), one.window, [1])
    patches = every_window(level, one)[2]
    own, mirrored = patch_scores(one, patches), patch_scores(one, patches[:, :, ::-1])
    assert (own != mirrored).any()
    expected = np.maximum(own, mirrored).tolist()
    assert patch_scores(both, patches).tolist() == [window_score(both, each) for each in patches] == expected
    assert sorted(scan(both, [level]).score) == sorted(
        score for score in [*own, *mirrored] if score > -np.inf
    )


@settings(quick, max_examples=60)
@given(seed=seeds)
def test_resizing_is_opencvs_exact_bilinear(seed):
    rng = np.random.default_rng(seed)
    photo = rng.integers(256, size=rng.integers(1, 90, 2), dtype=np.uint8)
    size = tuple(rng.integers(1, 120, 2).tolist())
    expected = np.pad(cv2.resize(photo, size, interpolation=cv2.INTER_LINEAR_EXACT), 3, mode="edge")
    assert np.array_equal(Level(photo, size, 1, 1, 1).cut(0, 0, size, margin=3)[0], expected)


def test_a_large_photo_is_made_grey_and_halved_alike_on_any_threads():
    rgb = np.random.default_rng(0).integers(256, size=(2001, 1803, 3), dtype=np.uint8)
    one, three = (Pyramid(as_grey(rgb, threads), threads).halvings for threads in (1, 3))
    assert len(one) == 10 and all(map(np.array_equal, one, three))
