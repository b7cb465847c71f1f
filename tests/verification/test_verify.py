import io
import json
import pickle
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import facelib
from facelib import samples
from facelib.cli import main
from facelib.errors import DataError, ModelError, NoFaceError, SettingError
from facelib.formats.pair_lists import read_pairs
from facelib.verification.calibration import calibrate
from facelib.verification.training import set_aside
from facelib.verification.verifier import MODELS, Verifier

OBAMA, SPEAKING, BIDEN = (str(samples.photo_path(name)) for name in ("obama", "obama-speaking", "biden"))
BLANK = np.full((200, 200), 128, np.uint8)


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def test_one_person_is_accepted_and_two_are_not_in_either_order():
    same, different = facelib.verify(OBAMA, SPEAKING), facelib.verify(OBAMA, BIDEN)
    assert (same.same, bool(same), different.same, bool(different)) == (True, True, False, False)
    assert different.score < same.threshold < same.score == facelib.verify(SPEAKING, OBAMA).score
    assert Image.open(io.BytesIO(same._repr_jpeg_())).width == 640
    assert pickle.loads(pickle.dumps(same)).images is None


def test_size_light_and_mirroring_keep_the_verdict():
    photo = Image.open(SPEAKING).convert("L")
    grey = np.asarray(photo)
    for changed in (
        photo.reduce(3),
        photo.resize((4 * photo.width, 4 * photo.height)),
        grey // 3,
        grey[:, ::-1],
    ):
        assert facelib.verify(OBAMA, changed).same
        assert not facelib.verify(BIDEN, changed).same


def test_no_face_is_a_refusal_that_names_the_photo(tmp_path):
    Image.fromarray(BLANK).save(tmp_path / "wall.png")
    with pytest.raises(NoFaceError, match=r"wall\.png: no face"):
        facelib.verify(OBAMA, tmp_path / "wall.png")
    result = run("verify", OBAMA, tmp_path / "wall.png", "--json")
    assert result.exit_code == 1
    assert set(json.loads(result.stdout)) == {"images", "error"}


def test_among_several_faces_the_verdict_says_which_and_the_caller_can_choose():
    faces = samples.orl_faces()[0]
    large = np.asarray(Image.fromarray(faces[0]).resize((138, 168)))
    both = np.pad(np.hstack([large, np.pad(faces[50], ((28, 28), (20, 0)), "edge")]), 20, "edge")
    default, found = facelib.verify(both, faces[52]), facelib.detect(both)
    assert (default.same, default.faces[0].x < 100, default.subjects[0].others) == (False, True, 1)
    position = next(i for i, face in enumerate(found) if face.x > 140)
    for choice in position, found[position], tuple(found[position][:4]):
        chosen = facelib.verify(both, faces[52], faces=(choice, None))
        assert (chosen.same, chosen.faces[0][:4]) == (True, found[position][:4])


@pytest.mark.parametrize(
    "choice", [9, -1, "left", (1, 2), (5000, 0, 50, 50), (0, 0, 0, 0), (0, 0, np.nan, 9)]
)
def test_an_impossible_choice_is_refused(choice):
    with pytest.raises(facelib.FacelibError):
        facelib.verify(OBAMA, BIDEN, faces=(choice, None))


def test_rates_move_the_threshold_and_unsupported_ones_are_refused():
    threshold = facelib.load_verifier().calibration.threshold
    assert threshold(0.1) < threshold(0.01) == threshold() < threshold(0.001)
    for rate in 1e-6, 0, 1, np.nan, "1%":
        with pytest.raises(SettingError, match="supports false-accept rates from"):
            facelib.verify(OBAMA, BIDEN, false_accept_rate=rate)


def test_calibration_finds_a_known_quantile_though_one_person_has_most_photos():
    values = np.r_[np.random.default_rng(0).normal(size=1500), np.full(3000, 1.5)][:, None]
    calibration = calibrate(lambda a, b: (a + b.T) / np.sqrt(2), values, np.minimum(np.arange(4500), 1500))
    assert calibration.threshold(0.01) == pytest.approx(2.326, abs=0.12)


def test_people_are_set_aside_whole_and_those_with_fewest_photos_first():
    people = np.repeat(np.arange(700), np.arange(700) % 5 + 1)
    aside = set_aside(people)
    assert aside.sum() == 100
    assert (people[aside] % 5 == 0).all()


def test_a_batch_describes_each_photo_once_and_carries_on_past_a_bad_one(monkeypatch):
    expected, looked, look = facelib.verify(OBAMA, SPEAKING).score, [], Verifier.look
    monkeypatch.setattr(Verifier, "look", lambda self, photo: looked.append(1) or look(self, photo))
    answers = list(facelib.verify_pairs([(OBAMA, BIDEN), (BLANK, OBAMA), (OBAMA, SPEAKING), (BIDEN, OBAMA)]))
    assert len(looked) == 4
    assert [answer.verdict is None for answer in answers] == [False, True, False, False]
    assert isinstance(answers[1].error, NoFaceError)
    assert answers[2].verdict.score == expected


@pytest.mark.parametrize(
    "text",
    [
        "Ada/Ada_0001.jpg,Ada/Ada_0002.jpg,1\nAda/Ada_0001.jpg,Bo/Bo_0003.jpg,0",
        '\ufeffleft,right,same\r\n\r\n"Ada/Ada_0001.jpg", Ada\\Ada_0002.jpg,TRUE\r\n'
        "Ada/Ada_0001.jpg,Bo/Bo_0003.jpg,no\r\n,,",
        "Ada/Ada_0001.jpg;Ada/Ada_0002.jpg;same\nAda/Ada_0001.jpg;Bo/Bo_0003.jpg;different\n",
        "sep=;\nOur pairs, v1.2\nphoto.a;photo.b;same\n"
        "Ada/Ada_0001.jpg;Ada/Ada_0002.jpg;1.0\nAda/Ada_0001.jpg;Bo/Bo_0003.jpg;0.0\n",
        "10\t300\nAda\t1\t2\nAda\t1\tBo\t3\n",
        "Ada 1 2\r\nAda 1 Bo 3",
    ],
)
def test_lists_as_people_save_them_give_the_same_verdicts(tmp_path, text):
    for name, source in {
        "Ada/Ada_0001.jpg": OBAMA,
        "Ada/Ada_0002.jpg": SPEAKING,
        "Bo/Bo_0003.jpg": BIDEN,
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(source, tmp_path / name)
    (tmp_path / "pairs").write_bytes(text.encode())
    result = run("verify", "--pairs", tmp_path / "pairs", "--json")
    assert [json.loads(line)["same"] for line in result.stdout.splitlines()] == [True, False]
    assert "100.0% agree" in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no pairs"),
        ("first,second,same", "no pairs"),
        ("a.jpg", "line 1"),
        ("a.jpg,b.jpg,c.jpg", "line 1.*not 'a.jpg,b.jpg,c.jpg'"),
        ("3\nAda 1", "line 2"),
        ("Ada 1 2", "none of"),
    ],
)
def test_bad_lists_are_refused(tmp_path, text, cause):
    (tmp_path / "pairs").write_text(text)
    with pytest.raises(DataError, match=cause):
        read_pairs(tmp_path / "pairs")
    with pytest.raises(DataError, match="gone"):
        read_pairs(tmp_path / "gone")


def test_pairs_may_come_as_one_array():
    faces = samples.orl_faces()[0]
    stacked = faces[[[0, 1], [10, 20], [30, 31], [40, 50]]]
    expected = [facelib.verify(*pair).score for pair in stacked]
    assert [answer.verdict.score for answer in facelib.verify_pairs(stacked)] == expected
    for wrong in (OBAMA, BIDEN), [(OBAMA, BIDEN, True)]:
        with pytest.raises(DataError, match="each of two photos"):
            facelib.verify_pairs(wrong)


def test_the_command_prints_the_verdict_and_the_faces():
    answer, verdict = json.loads(run("verify", OBAMA, BIDEN, "--json").stdout), facelib.verify(OBAMA, BIDEN)
    assert (answer["same"], answer["score"], answer["threshold"]) == (False, verdict.score, verdict.threshold)
    assert answer["faces"][1] == verdict.faces[1]._asdict()
    assert run("verify", OBAMA, SPEAKING, "--face-a", 1).stdout.startswith("Same person")
    assert run("verify", OBAMA).exit_code == 2


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    folder, faces = tmp_path_factory.mktemp("people"), samples.orl_faces()[0]
    for person in range(16):
        (folder / f"person {person}").mkdir()
        for photo in range(5):
            Image.fromarray(faces[10 * person + photo]).save(folder / f"person {person}" / f"{photo}.png")
    (folder / "person 0" / "broken.jpg").write_bytes(b"")
    shutil.copy(folder / "person 1" / "0.png", folder / "person 1" / "copy.png")
    return folder


def test_a_verifier_trained_on_a_folder_tells_new_people_apart(people, tmp_path, caplog):
    assert run("train-verifier", people, "--out", tmp_path / "own.npz").exit_code == 0
    assert all(words in caplog.text for words in ("broken.jpg", "repeats", "not 1%"))
    model, faces = facelib.load_verifier(tmp_path / "own.npz"), samples.orl_faces()[0]
    first, second = (np.array([model.vector(face) for face in faces[start::10]]) for start in (200, 201))
    assert np.mean(model.scorer.matrix(first, second).argmax(axis=1) == np.arange(20)) > 0.5
    with pytest.raises(SettingError):
        facelib.verify(OBAMA, BIDEN, model=model, false_accept_rate=0.01)


def test_calibrating_moves_only_the_threshold_and_survives_saving(people, tmp_path):
    facelib.save_verifier(facelib.calibrate_verifier(people), tmp_path / "own.npz")
    own, shipped = facelib.verify(OBAMA, BIDEN, model=tmp_path / "own.npz"), facelib.verify(OBAMA, BIDEN)
    assert own.score == shipped.score
    assert own.threshold != shipped.threshold


def test_training_refuses_too_little_and_overwrites_nothing_else(people, tmp_path):
    faces = samples.orl_faces()[0]
    for cause, given in {
        "not a folder": tmp_path / "missing",
        "at least 6 people": people / "person 1",
        "nobody has two": {person: [faces[10 * person]] for person in range(40)},
    }.items():
        with pytest.raises(DataError, match=cause):
            facelib.train_verifier(given)
    (tmp_path / "notes").write_text("precious")
    assert run("train-verifier", people, "--out", tmp_path / "notes").exit_code == 1
    assert (tmp_path / "notes").read_text() == "precious"


def test_bad_model_files_are_refused(tmp_path):
    arrays = dict(np.load(MODELS / "verifier.npz"))
    for cause, change in {
        "newer": {"version": 2},
        "scorer.spread": {"scorer.spread": arrays["scorer.spread"] * np.nan},
        "does not fit": {"patches1.codes": arrays["patches1.codes"][:, 1:]},
        "landmark": {"landmarker.stages": np.ones(3)},
    }.items():
        np.savez(tmp_path / "model.npz", **arrays | change)
        with pytest.raises(ModelError, match=f"model.npz: .*{cause}"):
            facelib.load_verifier(tmp_path / "model.npz")
    for path in tmp_path / "missing.npz", MODELS / "haar.npz", OBAMA:
        with pytest.raises(ModelError):
            facelib.load_verifier(path)


def test_tight_crops_from_one_studio_do_not_all_look_alike():
    verifier, faces = facelib.load_verifier(), samples.orl_faces()[0]
    first, second = (np.array([verifier.vector(face) for face in faces[start::10]]) for start in (0, 1))
    accepted = verifier.scorer.matrix(first, second) > verifier.calibration.threshold()
    assert accepted.diagonal().mean() > 0.9
    assert accepted[~np.eye(40, dtype=bool)].mean() < 0.05


def test_a_sliver_of_a_face_is_refused():
    face = samples.orl_faces()[0][0]
    with pytest.raises(NoFaceError, match="too little"):
        facelib.verify(face[45:65], face, faces=((10, -25, 70, 70), None))
