from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

import facelib
from facelib.errors import SettingError
from facelib.scanning.looking import view_patches
from facelib.training.inputs import gather
from facelib.training.jitter import STILL, jittered
from facelib.training.roughening import roughened
from facelib.training.schedule import LookSchedule, Round, default_schedule
from facelib.training.sheets import contact_sheet
from facelib.training.trainer import fit
from tests.cascades import overlaps, textured

WINDOW = 16, 16
SMALL = LookSchedule(stages=1, sheets=24, sizes=(1, 2), pixels=4e5, templates=8, passes=6, least=0.1)
SCHEDULE = replace(
    default_schedule(WINDOW, 30, effort=0.02), rounds=(Round(2, 2, 2, 1e5),) * 2, second_look=SMALL
)


def badge(width):
    picture = Image.new("L", (64, 64), 210)
    pen = ImageDraw.Draw(picture)
    pen.ellipse((6, 6, 34, 34), 30)
    pen.rectangle((10, 44, 56, 54), 70)
    return np.array(picture.resize((width, width)))


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    return gather(
        [badge(width) for width in range(24, 54)], [textured(rng, 90, 110) for _ in range(12)], WINDOW
    )


def test_a_sheets_true_poses_undo_its_jitter(data):
    jitter = replace(STILL, shift=2, scale=0.15, roll=15, mirror=True)
    sheet, poses = contact_sheet(data.positives, 40, jitter, np.random.default_rng(0))
    assert set(poses[:, 4]) == {-1, 1} and poses[:, 3].std() > 0.2
    for pose in poses:
        close = view_patches([sheet], pose, 32)[0][8:-8, 8:-8]
        assert np.corrcoef(close.ravel(), badge(32).ravel())[0, 1] > 0.95


def test_a_trained_look_is_the_same_on_any_threads_and_finds_a_new_object(data):
    one, two = (fit(data, SCHEDULE, progress=False, threads=threads).model for threads in (1, 2))
    assert all(map(np.array_equal, vars(one.second_look).values(), vars(two.second_look).values()))
    photo = textured(np.random.default_rng(5), 120, 160)
    photo[50:87, 70:107] = badge(37)
    (found,) = facelib.detect(photo, one)
    assert overlaps(np.array([found[:4]], float), np.array([[70.0, 50, 37, 37]])) > 0.8


def test_a_look_needs_a_square_window():
    with pytest.raises(SettingError, match="square"):
        replace(SCHEDULE, window=(20, 16))
    for setting in {"steps": 9}, {"passes": 0}:
        with pytest.raises(SettingError, match=next(iter(setting))):
            replace(SMALL, **setting)


def test_roughening_changes_a_picture_but_keeps_its_content():
    rng, picture = np.random.default_rng(0), badge(64)
    for _ in range(40):
        rough = roughened(picture, rng)
        assert rough.dtype == np.uint8 and (rough != picture).any()
        assert np.corrcoef(rough.ravel(), picture.ravel())[0, 1] > 0.3


def test_only_the_stated_share_of_copies_is_roughened(data):
    clean, rough = (
        jittered(data.positives.sources, np.arange(200) % 30, WINDOW, 8, jitter, np.random.default_rng(0))
        for jitter in (STILL, replace(STILL, rough=0.3))
    )
    assert (clean != rough).any(axis=(1, 2)).sum() == 60
