from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

import facelib
from facelib import FacelibError
from facelib.formats.labels import LabelledPhoto
from facelib.scanning.scanner import patch_scores
from facelib.training import trainer
from facelib.training.inputs import gather
from facelib.training.jitter import CONTEXT, DETAIL, STILL, cut_source, drawn, jittered
from facelib.training.mining import CLEAR, Background, View, mine, views
from facelib.training.rounds import accept_all
from facelib.training.schedule import Round, default_schedule
from tests.cascades import overlaps, random_cascade, textured

WINDOW = 18, 12
QUICK = {"window": WINDOW, "effort": 0.02, "progress": False}
SHORT = replace(default_schedule(WINDOW, 30, effort=0.02), rounds=(Round(2, 2, 2, 1e5),) * 3)


def sign(rng, width=36):
    """A light plate with a dark ring and bar."""
    plate = Image.new("L", (72, 48), int(rng.integers(170, 240)))
    pen, ink = ImageDraw.Draw(plate), int(rng.integers(10, 70))
    pen.ellipse((6, 8, 38, 40), outline=ink, width=7)
    pen.rectangle((50, 8, 60, 40), ink)
    return np.array(plate.resize((width, width * 2 // 3)))


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(0)
    return [sign(rng, rng.integers(24, 60)) for _ in range(30)], [textured(rng, 90, 110) for _ in range(12)]


def same(a, b):
    return all(map(np.array_equal, a.arguments().values(), b.arguments().values()))


def assert_finds_a_new_sign(model):
    rng = np.random.default_rng(5)
    photo = textured(rng, 120, 160)
    photo[60:90, 70:115] = sign(rng, 45)
    (found,) = facelib.detect(photo, model)
    assert overlaps(np.array([found[:4]], float), np.array([[70.0, 60, 45, 30]])) > 0.6


@pytest.mark.parametrize("options", [{}, {"family": "haar"}, {"for_opencv": True}])
def test_defaults_learn_a_new_object(examples, options):
    assert_finds_a_new_sign(facelib.train_cascade(*examples, **QUICK, **options))


def test_one_positive_and_one_background_are_enough_to_train(examples):
    model, report = facelib.train(examples[0][0], examples[1][0], **QUICK)
    assert_finds_a_new_sign(model)
    assert "figures flatter" in str(report)


def test_the_report_names_what_is_mislabelled_and_what_was_skipped(examples):
    rng = np.random.default_rng(1)
    spoilt = textured(rng, 90, 110)
    spoilt[40:64, 50:86] = sign(rng)
    positives = [*examples[0] * 10, textured(rng, 24, 36)]
    _, report = facelib.train(positives, [*examples[1], spoilt, spoilt[:5]], **QUICK)
    assert report.doubtful_positives[0].name == "positive 300"
    assert report.hardest_negatives[0].name.startswith("background 12 at")
    assert "Skipped 1 backgrounds" in str(report)
    assert np.asarray(report.picture()).std() > 0


def test_it_stops_and_says_so_when_false_positives_run_out(examples):
    ramp = np.tile(np.arange(0, 240, 4, dtype=np.uint8), (40, 1))
    model, report = facelib.train(examples[0] * 10, [ramp], **QUICK)
    assert "ran out of false positives" in str(report)
    assert facelib.detect(np.pad(examples[0][0], 10, mode="edge"), model)


def test_photos_with_boxes_need_no_backgrounds(tmp_path):
    rng, photos = np.random.default_rng(2), []
    for number in range(12):
        photo, (x, y) = textured(rng, 90, 110), rng.integers(60, size=2)
        photo[y : y + 24, x : x + 36] = sign(rng)
        Image.fromarray(photo).save(tmp_path / f"{number}.png")
        photos.append(LabelledPhoto(tmp_path / f"{number}.png", np.array([[x, y, 36.0, 24]])))
    assert_finds_a_new_sign(facelib.train_cascade(photos, **QUICK))


def test_the_seed_alone_decides_the_model(examples):
    data = gather(*examples, WINDOW)
    one, four, other = (
        trainer.fit(data, SHORT, seed, progress=False, threads=n).model
        for seed, n in [(0, 1), (0, 4), (1, 1)]
    )
    assert same(one, four)
    assert not same(one, other)


@pytest.mark.parametrize("finished", [1, 2])
def test_an_interrupted_run_resumes_to_the_same_model(examples, tmp_path, monkeypatch, finished):
    data, checkpoint, calls = gather(*examples, WINDOW), tmp_path / "checkpoint", []
    whole = trainer.fit(data, SHORT, progress=False).model

    def mine_until_interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == finished + 1:
            raise KeyboardInterrupt
        return mine(*arguments)

    monkeypatch.setattr(trainer, "mine", mine_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        trainer.fit(data, SHORT, checkpoint=checkpoint, progress=False)
    assert same(trainer.fit(data, SHORT, checkpoint=checkpoint, progress=False).model, whole)
    assert len(calls) == len(SHORT.rounds) + 1
    saved = checkpoint.read_bytes()
    with pytest.raises(FacelibError, match="other photos or settings"):
        trainer.fit(data, SHORT, seed=1, checkpoint=checkpoint, progress=False)
    assert checkpoint.read_bytes() == saved


def test_a_model_is_never_overwritten_by_a_checkpoint(examples, tmp_path):
    facelib.save_cascade(random_cascade(np.random.default_rng(0), "haar"), tmp_path / "mine.npz")
    with pytest.raises(FacelibError, match="not a checkpoint"):
        facelib.train_cascade(*examples, **QUICK, checkpoint=tmp_path / "mine.npz")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"window": (4, 24)}, "window must be"),
        ({"window": (100, 100)}, "window must be"),
        ({"window": 24}, "window must be"),
        ({"seed": -1}, "seed"),
        ({"effort": 0}, "effort"),
        ({"family": "channels", "for_opencv": True}, "for OpenCV"),
        ({"positives": []}, "0 positives"),
        ({"positives": "nowhere"}, "nowhere"),
        ({"backgrounds": None}, "none were given"),
        ({"backgrounds": np.zeros((3, 6, 6), np.uint8)}, "smaller than"),
        ({"backgrounds": np.zeros((3, 60, 60), np.uint8), "family": "haar"}, "blank"),
    ],
)
def test_refusals(examples, change, cause):
    with pytest.raises(FacelibError, match=cause):
        facelib.train_cascade(**{"positives": examples[0], "backgrounds": examples[1], **QUICK, **change})


@pytest.mark.parametrize("family", ["haar", "channels"])
def test_mined_patches_score_as_they_did_in_the_scan(examples, family):
    rng = np.random.default_rng(3)
    cascade = random_cascade(rng, family)
    negatives = mine(cascade, list(views([Background(each) for each in examples[1]], 3e5, rng)), 200, 1.0)
    assert len(negatives.patches) == 200 < negatives.passed
    assert patch_scores(cascade, negatives.patches).tolist() == negatives.scores.tolist()


def test_mined_weights_add_up_to_those_of_all_false_positives(examples):
    rng = np.random.default_rng(3)
    cascade = random_cascade(rng, "channels")
    seen = list(views([Background(each) for each in examples[1]], 5e5, rng))
    total = sum(np.exp(view.windows(cascade)[1].score).sum() for view in seen)
    assert np.exp(mine(cascade, seen, 2000, 1.0).log_weights).sum() == pytest.approx(total, rel=0.1)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_labelled_objects_are_avoided_in_every_view(turns, mirrored):
    photo = np.zeros((50, 80), np.uint8)
    photo[5:20, 10:28] = 255
    view = View(Background(photo, np.array([[10.0, 5, 18, 15]])), turns, mirrored)
    ys, xs = np.nonzero(view.pixels())
    shown = np.array([[xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]], float)
    boxes = np.c_[np.random.default_rng(0).uniform(0, 70, (500, 2)), np.tile(WINDOW, (500, 1))]
    assert np.array_equal(view.clear(boxes), overlaps(boxes, shown)[:, 0] <= CLEAR)
    assert len(view.windows(accept_all(SHORT))[1].score) > 0


def test_a_still_copy_shows_its_box():
    photo = textured(np.random.default_rng(0), 80, 100)
    source = cut_source(photo, np.array([40.0, 30, 36, 24]), WINDOW)
    edge = DETAIL * CONTEXT
    assert np.array_equal(source[edge:-edge, edge:-edge], photo[30:54, 40:76])
    copies = jittered(source[None], np.zeros(50, int), WINDOW, 0, STILL, np.random.default_rng(0))
    halved = np.array(Image.fromarray(photo[30:54, 40:76]).reduce(2))
    assert np.corrcoef(copies.mean(axis=0).ravel(), halved.ravel())[0, 1] > 0.98


def test_drawing_by_weight_is_right_to_within_one():
    weights = np.random.default_rng(0).exponential(size=50)
    counts = np.bincount(drawn(weights, 1000, np.random.default_rng(1)), minlength=50)
    assert abs(counts - 1000 * weights / weights.sum()).max() < 1
