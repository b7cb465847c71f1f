import itertools
import os
import shutil
import time

import joblib
import numpy as np
import pytest
from PIL import Image

from facelib import detect, detect_many, evaluate, load_cascade, samples
from facelib.batches import map_in_order
from facelib.errors import ImageError, ModelError, SettingError
from facelib.formats.labels import LabelledPhoto

NAMES = ["astronaut", "hopper", "montage"]


@pytest.fixture
def folder(tmp_path):
    for name in NAMES:
        shutil.copy(samples.photo_path(name), tmp_path)
    (tmp_path / "bad.jpg").touch()
    return tmp_path


def assert_right(results):
    good, bad, *others = results
    assert [result.faces for result in (good, *others)] == [
        detect(samples.photo_path(name)) for name in NAMES
    ]
    assert bad.faces is None and bad.image.name == "bad.jpg" and "empty" in str(bad.error)


@pytest.mark.parametrize("workers", [None, 1, 3])
def test_a_batch_keeps_its_order_and_carries_on_past_a_bad_file(workers, folder):
    assert_right(detect_many(folder, workers=workers))


def test_one_image_is_not_taken_for_a_list_of_its_rows():
    rgb = samples.photo("astronaut", colour=True)
    for images, count in (
        (rgb, 1),
        (rgb[..., 0], 1),
        (Image.fromarray(rgb), 1),
        (np.stack([rgb, rgb]), 2),
        ([], 0),
    ):
        assert len([result.faces_or_raise()[0] for result in detect_many(images)]) == count


def test_a_bad_model_or_setting_is_refused_before_any_photo(folder):
    with pytest.raises(ModelError):
        detect_many(folder, model=folder / "bad.jpg")
    with pytest.raises(SettingError):
        detect_many(folder, scale_factor=1)


def test_an_endless_stream_is_read_only_a_little_ahead(recwarn):
    source = itertools.count()
    answers = map_in_order(
        lambda number: time.sleep(number % 3 / 1000) or -number, source, workers=2, ahead=5
    )
    assert list(itertools.islice(answers, 23)) == [-number for number in range(23)]
    time.sleep(0.1)
    answers.close()
    assert next(source) <= 30 and not recwarn


def test_a_video_is_read_only_a_few_frames_ahead():
    class Video:
        read = 0

        def __iter__(self):
            while True:
                self.read += 1
                yield np.zeros((30, 30), np.uint8)

    results = detect_many(video := Video(), workers=2)
    next(results)
    time.sleep(0.2)
    results.close()
    assert video.read <= 25


def test_the_same_call_runs_on_a_dask_cluster(folder):
    from distributed import Client, LocalCluster

    settings = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**settings) as cluster, Client(cluster), joblib.parallel_config(backend="dask"):
        assert os.getpid() not in map_in_order(lambda _: os.getpid(), range(9), ahead=2)
        assert_right(detect_many(folder))
        assert_right(detect_many(folder, model=load_cascade()))


def test_evaluate_runs_the_detector_and_refuses_a_bad_photo(folder):
    path = folder / "astronaut.jpg"
    labelled = [LabelledPhoto(path, [detect(path)[0][:4], (0, 400, 50, 50)])]
    assert evaluate(labelled).recall_at(0) == 0.5
    with pytest.raises(ImageError, match=r"bad\.jpg"):
        evaluate([*labelled, LabelledPhoto(folder / "bad.jpg", [])])
