import io
import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import map_coordinates

import facelib
from facelib import samples
from facelib.errors import ImageError, ModelError
from facelib.formats import npz
from facelib.images import MAX_SIDE
from facelib.scanning.looking import look_again, poses_of, view_patches
from facelib.scanning.pyramid import Pyramid
from facelib.second_look import CLOSE, WIDE, verdict, view_values
from facelib.training.looks import moves_between
from tests.cascades import textured

MODEL = facelib.load_cascade()
LOOK = MODEL.second_look


def random_poses(rng, count, widest=300):
    """Some lie partly or wholly off a photo of 131×97."""
    widths = np.exp(rng.uniform(np.log(8), np.log(widest), count))
    return np.column_stack(
        [rng.uniform(-40, 170, (count, 2)), widths, rng.uniform(-1, 1, count), rng.choice([-1, 1], count)]
    )


@pytest.mark.parametrize("seed", range(3))
def test_views_are_scipys_bilinear_samples(seed):
    rng = np.random.default_rng(seed)
    halvings = Pyramid(textured(rng, 97, 131)).halvings
    for pose in random_poses(rng, 10):
        octave = max(0, int(np.log2(pose[2] / 32)))
        patches = view_patches(halvings, pose, pose[2])
        for view, source, patch in zip((CLOSE, WIDE), halvings[octave:], patches, strict=False):
            down, across = np.indices(patch.shape) - (len(patch) - 1) / 2
            unit = np.exp(1j * pose[3]) * pose[2] * view.span / view.pixels
            places = complex(*pose[:2]) + unit * (pose[4] * across + 1j * down)
            rows, columns = places.imag * len(source) / 97 - 0.5, places.real * source.shape[1] / 131 - 0.5
            expected = map_coordinates(source.astype(float), [rows, columns], order=1, mode="nearest")
            assert np.abs(patch - expected).max() < 1.5


def test_the_kernel_gives_the_plain_values_and_verdict():
    rng = np.random.default_rng(0)
    halvings, poses = Pyramid(textured(rng, 97, 131)).halvings, random_poses(rng, 40)
    for first, pose, values, found in zip(poses, *look_again(LOOK, halvings, poses), strict=True):
        plain = np.concatenate([view_values(patch) for patch in view_patches(halvings, pose, first[2])])
        assert np.array_equal(np.sqrt(values, dtype=np.float32), plain)
        assert found == pytest.approx(verdict(LOOK, plain), abs=1e-3)


def test_a_step_makes_the_move_that_training_asks_of_it():
    rng = np.random.default_rng(1)
    halvings, poses = Pyramid(textured(rng, 97, 131)).halvings, random_poses(rng, 20)
    for move in [0.1, -0.2, 0.3, -0.15, 1], [-0.3, 0.1, -0.1, 0.2, -1]:
        step = np.zeros_like(LOOK.steps[:1])
        step[0, :, -1] = move
        moved = look_again(replace(LOOK, steps=step), halvings, poses).poses
        assert np.allclose(moves_between(poses, moved), move)


@pytest.mark.parametrize("degrees", [-14, 14])
def test_the_steps_measure_a_tilt_and_pull_a_box_back(degrees):
    upright = samples.photo("hopper")
    start = poses_of(np.array([facelib.detect(upright)[0][:4]], float))
    home = look_again(LOOK, Pyramid(upright).halvings, start).poses[0]
    tilted = np.array(Image.fromarray(upright).rotate(-degrees, Image.BILINEAR, center=tuple(home[:2])))
    off = start + np.array([0.06, -0.06, 0.1, 0, 0]) * home[2]
    pose = look_again(LOOK, Pyramid(tilted).halvings, off).poses[0]
    assert np.degrees(pose[3] - home[3]) == pytest.approx(degrees, abs=5)
    assert np.linalg.norm(pose[:3] - home[:3]) < 0.6 * np.linalg.norm(off[0, :3] - start[0, :3])


def test_threads_change_nothing():
    rng = np.random.default_rng(2)
    halvings, poses = Pyramid(textured(rng, 97, 131)).halvings, random_poses(rng, 300)
    assert all(map(np.array_equal, *(look_again(LOOK, halvings, poses, threads) for threads in (1, 3))))


@pytest.mark.parametrize("shape", [(6, 6), (6, 50), (41, 7)])
def test_wild_weights_on_a_tiny_photo_still_give_boxes_inside_it(shape):
    rng = np.random.default_rng(3)
    wild = replace(LOOK, steps=rng.uniform(-9e5, 9e5, (8, *LOOK.steps.shape[1:])), least=0)
    anything = replace(MODEL.first_stages(1), stage_thresholds=np.array([-9]), second_look=wild)
    faces = facelib.detect(textured(rng, *shape), anything, min_size=6, min_score=-np.inf)
    assert faces and all(f.x + f.width <= shape[1] and f.y + f.height <= shape[0] for f in faces)
    assert np.isfinite(faces).all() and np.min(faces) >= 0


def test_a_saved_model_keeps_its_look(tmp_path):
    facelib.save_cascade(MODEL, tmp_path / "copy.npz")
    photo = samples.photo("montage")
    assert facelib.detect(photo, tmp_path / "copy.npz") == facelib.detect(photo)
    assert facelib.detect(photo, replace(MODEL, second_look=None)) != facelib.detect(photo)


@pytest.mark.parametrize(
    "change",
    [
        {"look_steps": LOOK.steps[:, :4]},
        {"look_steps": np.zeros((9, *LOOK.steps.shape[1:]))},
        {"look_steps": np.float32(1)},
        {"look_templates": LOOK.templates[1:]},
        {"look_typical": np.full(1000, np.nan)},
        {"look_votes": np.empty(0)},
        {"look_trust": np.array("high")},
        {"look_least": np.zeros(2)},
        {"look_other": np.zeros(2)},
        {"second_look": np.zeros(2)},
        {"window": np.array([24, 30])},
    ],
)
def test_a_damaged_look_is_refused(change):
    npz.write_cascade(MODEL, good := io.BytesIO())
    np.savez(bad := io.BytesIO(), **(dict(np.load(io.BytesIO(good.getvalue()))) | change))
    with pytest.raises(ModelError):
        npz.read_cascade(bad.getvalue())


def test_the_steps_never_take_a_box_outside_the_sizes_asked_for():
    photo = samples.photo("astronaut")
    (face,) = facelib.detect(photo)
    for least, most in (1.2, 3), (0.5, 0.7):
        sizes = {"min_size": least * face.width, "max_size": most * face.width}
        best = facelib.detect(photo, min_score=-np.inf, **sizes)[0]
        assert abs(best.x + best.width / 2 - face.x - face.width / 2) < face.width / 3
        assert sizes["min_size"] - 1 <= best.width <= sizes["max_size"] + 1
    assert facelib.detect(photo, max_size=1.1 * face.width)[0].width == pytest.approx(face.width, rel=0.07)


def test_a_pickled_model_is_frozen_and_finds_the_same():
    photo = samples.photo("montage")
    faces, copy = facelib.detect(photo), pickle.loads(pickle.dumps(MODEL, protocol=4))
    assert not copy.leaves.flags.writeable and not copy.second_look.steps.flags.writeable
    assert facelib.detect(photo, copy) == faces


def test_xml_refuses_a_look_rather_than_lose_it(tmp_path):
    model = replace(facelib.load_cascade("haar").first_stages(2), min_contrast=10, second_look=LOOK)
    with pytest.raises(ModelError, match="second look"):
        facelib.save_cascade(model, tmp_path / "model.xml")


def test_views_are_drawn_at_the_far_end_of_the_longest_photo_and_a_longer_is_refused():
    strip = np.zeros((8, MAX_SIDE), np.uint8)
    strip[:, -100:] = 200
    close, _ = view_patches([strip], np.array([MAX_SIDE - 100, 4, 32, 0, 1.0]), 32)
    assert close[:, :23].max() == 0 and close[:, 25:].min() == 200
    with pytest.raises(ImageError, match="pixels a side"):
        facelib.detect(np.zeros((1, MAX_SIDE + 1), np.uint8))


@pytest.mark.parametrize("name", ["astronaut", "hopper", "montage"])
def test_a_face_cut_out_by_its_own_box_is_found_again(name):
    photo = samples.photo(name)
    for x, y, width, height, _ in facelib.detect(photo):
        assert len(facelib.detect(photo[y : y + height, x : x + width])) == 1
