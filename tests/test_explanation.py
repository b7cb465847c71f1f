from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import facelib
from facelib import samples
from facelib.errors import SettingError
from facelib.explanation import NEAR, Explanation
from facelib.features.describing import describe
from facelib.features.families import FAMILIES
from facelib.matching import box_overlap, shapes
from facelib.plots.style import rendered
from facelib.scanning.detection import clipped, detection_levels, proposals, window_boxes
from facelib.scanning.merging import SAME
from facelib.scanning.scanner import scan
from facelib.second_look import CLOSE_VALUES, MOVES
from tests.cascades import random_cascade, textured

NO_VOTES = 0 * facelib.load_cascade().second_look.votes


def scores_near(photo, cascade, box, least_overlap):
    """The scores of the accepted windows over a box, from a scan of the whole photo."""
    levels = detection_levels(photo, cascade)
    windows = scan(cascade, levels)
    boxes = clipped(window_boxes(levels, windows, cascade.window, photo.shape), photo.shape)
    return windows.score[box_overlap(shapes(boxes), shapes(box[:4]))[:, 0] > least_overlap]


@pytest.mark.parametrize("model", ["haar", "channels"])
def test_a_face_is_explained_by_its_best_window(model):
    photo, cascade = samples.photo("montage"), facelib.load_cascade(model)
    faces = facelib.detect(photo, model)
    for face in faces[0], faces[-1]:
        why = facelib.explain(samples.photo("montage"), face, model)
        assert why.accepted and why.face == face
        began = why.review.proposal if cascade.second_look else face
        assert why.steps[-1].score == scores_near(photo, cascade, began, SAME).max()
        assert "passed all" in str(why) and "which reaches" in str(why)
    assert why.evidence.sum() == pytest.approx(why.steps[-1].score, abs=1e-3)


def with_look(**changes):
    model = facelib.load_cascade()
    return replace(model, second_look=replace(model.second_look, **changes))


def fixed_steps(count, **moves):
    """Steps that make the same moves whatever they see."""
    steps = np.zeros((count, len(MOVES), CLOSE_VALUES + 1))
    steps[:, :, -1] = [moves.get(name.replace(" ", "_"), 0) for name in MOVES]
    return steps


def test_a_second_look_is_followed_to_the_very_score_that_detect_gives():
    photo, model = samples.photo("montage"), facelib.load_cascade()
    faces = facelib.detect(photo, min_score=-np.inf)
    assert faces[-1].score < model.min_score
    for face in [*faces[:: len(faces) // 5], faces[-1]]:
        why = facelib.explain(photo, face)
        review, (close, wide, offset) = why.review, why.review.evidence
        assert why.accepted and why.face == review.face == face and review.beaten_by is None
        odds = np.exp(review.verdict) * review.proposal.score**model.second_look.trust
        assert np.log1p(odds) == pytest.approx(face.score)
        assert close.sum() + wide.sum() + offset == pytest.approx(review.verdict, abs=1e-3)
        assert ("which reaches" in why.verdict) == (face.score >= model.min_score)
        assert f"= {face.score:.1f}," in why.verdict and "-" not in why.verdict


@pytest.mark.parametrize(
    ("value", "view", "cell"), [(3 * 64 + 2 * 8 + 5, 0, (2, 5)), (640 + 36 + 6, 1, (1, 0))]
)
def test_evidence_lies_in_the_cell_that_a_responding_template_reads(value, view, cell):
    templates = np.zeros((2, 1001))
    templates[0, [value, -1]], templates[1, [7, -1]] = (2, 100), (1, -100)
    model = with_look(templates=templates, votes=[0.5, 9, -3], typical=np.full(1000, -1))
    photo = samples.photo("astronaut")
    review = facelib.explain(photo, facelib.detect(photo)[0], model).review
    *maps, offset = review.evidence
    assert offset == 47 and sum(np.count_nonzero(each) for each in maps) == 1
    assert maps[view][cell] == pytest.approx(review.verdict - 47, abs=1e-3)


@pytest.mark.parametrize(("degrees", "word"), [(15, "° anticlockwise"), (-15, "° clockwise")])
def test_the_turn_is_named_as_it_is_seen(degrees, word):
    def turned(degrees):
        photo = np.asarray(Image.fromarray(samples.photo("obama")).rotate(degrees, Image.BILINEAR))
        return facelib.explain(photo, facelib.detect(photo)[0])

    why = turned(degrees)
    change = np.degrees(why.review.poses[-1, 3] - turned(0).review.poses[-1, 3])
    assert word in why.verdict and change == pytest.approx(-degrees, abs=6)
    assert np.asarray(rendered(why.plot())).shape[0] > 1100


def test_a_box_that_the_steps_carry_away_is_followed_from_either_end():
    photo, model = samples.photo("astronaut"), with_look(steps=fixed_steps(2, right=0.5), votes=NO_VOTES)
    face = facelib.detect(photo, model, min_score=-np.inf)[0]
    review = facelib.explain(photo, face, model).review
    assert np.diff(review.poses[:, 0]) == pytest.approx([review.poses[0, 2] / 2] * 2)
    for box in face, review.proposal:
        why = facelib.explain(photo, box, model)
        assert why.accepted and why.face == face and f"by {review.poses[0, 2]:.1f} pixels" in why.verdict


def test_a_box_that_a_corner_cuts_below_the_window_is_still_the_one_explained():
    photo = samples.photo("astronaut")[::3, ::3][30:, 66:]
    model = with_look(steps=fixed_steps(2, log_size=-0.4, right=-0.15, down=-0.15), votes=NO_VOTES)
    face = min(facelib.detect(photo, model, min_score=-np.inf), key=lambda face: max(face[2:4]))
    why = facelib.explain(photo, face, model)
    assert face.width < 19 and why.face == face and "min_size" not in why.verdict


def test_a_box_too_weak_for_a_second_look_says_so():
    photo = samples.photo("astronaut")
    why = facelib.explain(photo, facelib.detect(photo)[0], with_look(least=9999))
    assert why.accepted and why.face is None and why.review.verdict is None
    assert why.verdict.endswith("but a second look needs 9999.00, so it was dropped.")
    assert np.asarray(rendered(why.plot())).std() > 20


def test_a_nested_box_names_the_one_that_beat_it():
    photo, model = samples.photo("astronaut"), with_look(steps=fixed_steps(0), least=0)
    model = model.first_stages(12)
    levels, faces = detection_levels(photo, model), facelib.detect(photo, model, min_score=-np.inf)
    boxes = clipped(proposals(model, levels, scan(model, levels), photo.shape)[0], photo.shape)
    lost = boxes[box_overlap(shapes(boxes), shapes([face[:4] for face in faces])).max(axis=1) <= SAME]
    why = facelib.explain(photo, lost[0], model)
    own, better = why.review.face, why.review.beaten_by
    assert why.face is None and own not in faces and better in faces and better.score >= own.score
    assert box_overlap(shapes(own[:4]), shapes(better[:4])) > 0
    assert f"dropped for overlapping the box at ({better.x}, {better.y})" in why.verdict


def test_where_the_scan_proposes_nothing_there_is_no_second_look():
    why = facelib.explain(np.full((80, 80), 90, np.uint8), (10, 10, 40, 40))
    assert not why.accepted and why.review is why.face is None and "second look" not in why.verdict


def test_a_face_cut_by_the_edge_is_explained():
    photo = samples.photo("astronaut")[:, 190:]
    face = facelib.detect(photo)[0]
    assert face.x == 0 and facelib.explain(photo, face).face == face


@pytest.mark.parametrize("box", [(380, 380, 60, 60), (20, 200, 50, 50), (200, 440, 40, 40)])
def test_a_rejection_is_explained_by_the_window_that_lasts_longest(box):
    photo, cascade = samples.photo("astronaut"), facelib.load_cascade("haar")
    why = facelib.explain(photo, box, cascade)
    fell = why.steps[-1].stage
    assert not why.accepted and why.face is None and f"fell at stage {fell + 1} of" in why.verdict
    assert len(scores_near(photo, cascade.first_stages(fell + 1), box, NEAR)) == 0
    assert fell == 0 or len(scores_near(photo, cascade.first_stages(fell), box, NEAR)) > 0


@pytest.mark.parametrize("soft", [True, False])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_answers_lead_to_the_leaves_in_every_family(family, soft):
    rng = np.random.default_rng(5)
    cascade = random_cascade(rng, family, soft=soft)
    why = facelib.explain(textured(rng, 60, 70), (30, 30, 24, 20), cascade)
    answers = iter(why.questions)
    for step in why.steps:
        start = cascade.tree_starts[step.tree]
        child = cascade.children[start, int(next(answers).right)]
        while child > 0:
            child = cascade.children[start + child, int(next(answers).right)]
        assert cascade.leaves[start + step.tree - child] == step.leaf
    assert next(answers, None) is None
    assert why.listing().count("\n  ") == len(why.questions) + len(why.steps) > 0
    assert np.asarray(rendered(why.plot())).std() > 20


def test_a_channel_feature_is_drawn_and_named_where_it_reads():
    feature = np.array(([(12, 1, 2), (0, 5, 0)],), FAMILIES["channels"].FEATURE)[()]
    _, detail, signs = describe("channels", feature, (24, 24))
    assert detail.endswith("(4, 2, 4, 4) less grey (0, 10, 2, 2)")
    assert (signs[2:6, 4:8] == 1).all() and (signs[10:12, :2] == -1).all() and np.abs(signs).sum() == 20


def test_a_flat_window_is_rejected_unread_and_still_shows_itself():
    why = facelib.explain(np.full((80, 80), 90, np.uint8), (10, 10, 40, 40), "haar")
    assert not why.accepted and "too flat" in str(why)
    assert why._repr_png_()[1] == {"alt": why.verdict}


def test_a_tiny_box_says_what_detect_would_need():
    why = facelib.explain(samples.photo("hopper")[:150, :150], (60, 60, 12, 12))
    assert "min_size=12" in why.verdict and why.box[2] < 20


def test_a_bare_window_can_be_explained():
    why = Explanation(facelib.load_cascade("haar").first_stages(2), samples.face_windows(1).pixels[0])
    assert why.verdict.startswith("The window ") and why.listing().startswith("Tree 1")


@pytest.mark.parametrize(
    "box",
    [None, "face", (1, 2, 3), (0, 0, 0, 9), (0, 0, np.nan, 9), (99, 0, 9, 9), (-9, 0, 9, 9), [(1, 1, 9, 9)]],
)
def test_a_bad_box_is_refused(box):
    with pytest.raises(SettingError, match=r"face must be|outside the photo"):
        facelib.explain(np.zeros((50, 99), np.uint8), box)


def test_a_photo_too_small_for_any_window_is_refused():
    with pytest.raises(SettingError, match="smaller than the smallest window"):
        facelib.explain(np.zeros((10, 50), np.uint8), (0, 0, 40, 10))


def test_an_opencv_cascade_is_explained():
    model = pytest.importorskip("cv2").data.haarcascades + "haarcascade_frontalface_alt2.xml"
    photo = samples.photo("hopper")
    face = facelib.detect(photo, model)[0]
    why = facelib.explain(photo, face, model)
    assert why.accepted and why.face == face


@pytest.mark.parametrize("setting", [{"scale_factor": 1}, {"min_size": -1}, {"min_size": "30"}])
def test_a_bad_setting_is_refused_as_detect_refuses_it(setting):
    with pytest.raises(facelib.FacelibError, match=next(iter(setting))):
        facelib.explain(samples.photo("astronaut"), (170, 70, 90, 90), **setting)
