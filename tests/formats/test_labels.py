import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facelib.errors import DataError, ImageError
from facelib.formats.labels import find_labels, read_labels
from facelib.formats.labels.entries import describes_classes

BOXES = {"a b.jpg": [[20, 10, 40, 30], [100, 50, 100, 50]], "café.png": [[0, 0, 50, 25]], "empty.jpg": []}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def photos(folder, size=(200, 100), **options):
    folder.mkdir(parents=True, exist_ok=True)
    for name in BOXES:
        Image.new("L", size).save(folder / name, **options)
    return folder


def coco(prefix="", **changes):
    marks = [(number, box) for number, boxes in enumerate(BOXES.values()) for box in boxes]
    document = {
        "images": [
            {"id": n, "file_name": prefix + name, "width": 200, "height": 100} for n, name in enumerate(BOXES)
        ],
        "annotations": [{"image_id": number, "category_id": 1, "bbox": box} for number, box in marks],
        "categories": [{"id": 0, "name": "unused"}, {"id": 1, "name": "sign"}, {"id": 2, "name": "car"}],
    }
    document["annotations"][0].update(changes)
    return json.dumps(document, ensure_ascii=False)


def voc(folder, edit=str):
    for name, boxes in BOXES.items():
        things = "".join(
            "<object><name>sign</name><difficult>0</difficult>"
            "<part><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></part>"
            f"<bndbox><xmax>{x + w}</xmax><xmin>{x}.0</xmin>"
            f"<ymin> {y} </ymin><ymax>{y + h}</ymax></bndbox></object>"
            for x, y, w, h in boxes
        )
        size = "<size><width>200</width><height>100</height></size>"
        text = f"<annotation><filename>{name}</filename>{size}{things}</annotation>"
        write((folder / name).with_suffix(".xml"), edit(text))
    return folder


def yolo(folder, edit=str):
    for name, boxes in BOXES.items():
        lines = [f"0 {(x + w / 2) / 200} {(y + h / 2) / 100} {w / 200} {h / 100}\n" for x, y, w, h in boxes]
        write((folder / name).with_suffix(".txt"), edit("".join(lines)))
    return folder


def assert_right(labelled, folder):
    assert [photo.path for photo in labelled] == [folder / name for name in BOXES]
    for photo, boxes in zip(labelled, BOXES.values(), strict=True):
        np.testing.assert_allclose(photo.boxes, np.reshape(boxes, (-1, 4)), atol=1e-9)


@pytest.mark.parametrize(
    ("labels", "pictures", "prefix"),
    [
        ("_annotations.coco.json", ".", ""),
        ("annotations/instances_default.json", "images/default", ""),
        ("result.json", "images", "images\\"),
        ("result.json", "images", "C:\\Users\\me\\upload\\"),
        ("result.json", "images", "../../media/upload/1/"),
    ],
)
def test_coco_in_the_layouts_that_tools_export(labels, pictures, prefix, tmp_path, monkeypatch):
    folder, path = photos(tmp_path / "set" / pictures), write(tmp_path / "set" / labels, coco(prefix))
    monkeypatch.chdir(folder)
    for source in path, path.parent, tmp_path / "set":
        assert_right(read_labels(source), folder)


def test_coco_takes_the_photos_of_its_own_split(tmp_path):
    for split in "train2017", "val2017":
        photos(tmp_path / split)
        write(tmp_path / f"annotations/instances_{split}.json", coco())
    assert_right(read_labels(tmp_path / "annotations/instances_val2017.json"), tmp_path / "val2017")
    with pytest.raises(DataError, match="several COCO files"):
        read_labels(tmp_path)
    with pytest.raises(DataError, match="could be"):
        read_labels(write(tmp_path / "which.json", coco()))


@pytest.mark.parametrize(
    "content",
    [
        coco().encode("utf-8-sig"),
        coco().encode("utf-16"),
        unicodedata.normalize("NFD", coco()),
        coco().replace(".jpg", ".JPG"),
        coco(bbox=["20", "10", "40.0", "30"], image_id="0", category_id="1", iscrowd="0"),
    ],
    ids=["mark", "utf-16", "decomposed", "capitals", "numbers as text"],
)
def test_coco_as_other_systems_save_it(content, tmp_path):
    assert_right(read_labels(write(photos(tmp_path) / "labels.json", content)), tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (coco(bbox=[190, 10, 40, 30]), "annotation 1: the box .* outside its 200×100 photo"),
        (coco(bbox=[20, 10, -4, 30]), "annotation 1: .* is not a box"),
        (coco(bbox=[20, 10, float("nan"), 30]), "annotation 1: .* is not a box"),
        (coco(bbox=[]), "annotation 1: .* is not a box"),
        (coco(bbox="1234"), "annotation 1: bbox is not a list"),
        (coco(image_id=9), "annotation 1: no image has the id 9"),
        (coco().replace("bbox", "box"), "annotation 1: 'bbox' is missing"),
        (coco().replace("empty", "gone"), "image 3: the photo 'gone.jpg' is not under"),
        (coco().replace("empty", "a b"), "labelled twice"),
        (coco().replace('"width": 200', '"width": 400'), "image 1: labelled at 400×100.*resized"),
        (coco()[:90], "cannot be read.* line 1"),
        ("[" * 100_000, "nested too deeply"),
        ('{"shapes": []}', "LabelMe"),
        ("{}", "holds no labels"),
    ],
    ids=range(14),
)
def test_bad_coco_is_refused_with_its_place(content, message, tmp_path):
    with pytest.raises(DataError, match=f"labels.json.*{message}"):
        read_labels(write(photos(tmp_path) / "labels.json", content))


def test_several_kinds_of_object_need_a_choice(tmp_path):
    path = write(photos(tmp_path) / "labels.json", coco(category_id=2))
    with pytest.raises(DataError, match="choose a category from 'car', 'sign'"):
        read_labels(path)
    with pytest.raises(DataError, match="no box has the category 'bus'"):
        read_labels(path, "bus")
    assert [len(photo.boxes) for photo in read_labels(path, "car")] == [1, 0, 0]
    assert_right(read_labels(path, ["car", "sign"]), tmp_path)


def test_crowds_and_difficult_objects_are_ignored_and_stray_clicks_dropped(tmp_path, caplog):
    crowd = read_labels(write(photos(tmp_path / "a") / "labels.json", coco(iscrowd=1)))
    hard = read_labels(voc(photos(tmp_path / "b"), lambda text: text.replace("cult>0", "cult>1", 1)))
    for photo in crowd[0], hard[0]:
        assert [*photo.ignored.tolist(), *photo.boxes.tolist()] == BOXES["a b.jpg"] and len(photo.boxes) == 1
    click = read_labels(write(tmp_path / "a/labels.json", coco(bbox=[5, 5, 0, 0])))
    assert len(click[0].boxes) == 1 and "left out: 1" in caplog.text


def test_boxes_are_on_the_upright_photo(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert_right(read_labels(yolo(photos(tmp_path / "a", (100, 200), exif=exif))), tmp_path / "a")
    with pytest.raises(DataError, match="EXIF orientation"):
        read_labels(voc(photos(tmp_path / "b", (200, 100), exif=exif)))


def test_voc_beside_its_photos_or_apart(tmp_path):
    assert_right(read_labels(voc(photos(tmp_path / "beside"))), tmp_path / "beside")
    folder, labels = photos(tmp_path / "voc/JPEGImages"), voc(tmp_path / "voc/Annotations")
    photos(tmp_path / "voc/SegmentationClass")
    for source in tmp_path / "voc", folder, labels:
        assert_right(read_labels(source), folder)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("<filename>", "<filename>before-renaming-"),
        lambda text: text.replace(".jpg", ""),
        lambda text: text.replace("<width>200", "<width>0"),
        lambda text: text.replace("><", ">\r\n\t<").encode("utf-8-sig"),
        lambda text: f'<?xml version="1.0" encoding="ISO-8859-1"?>{text}'.encode("latin-1"),
    ],
)
def test_voc_as_people_keep_it(edit, tmp_path):
    assert_right(read_labels(voc(photos(tmp_path), edit)), tmp_path)


def test_photos_that_nobody_labelled_are_counted(tmp_path, caplog):
    (voc(photos(tmp_path / "voc")) / "empty.xml").unlink()
    assert len(read_labels(tmp_path / "voc")) == 2 and "left out: 1" in caplog.text
    (yolo(photos(tmp_path / "yolo")) / "empty.txt").unlink()
    assert_right(read_labels(tmp_path / "yolo"), tmp_path / "yolo")
    assert "count as background: 1" in caplog.text


@pytest.mark.parametrize(
    ("pictures", "labels", "names", "text"),
    [
        (".", ".", "classes.txt", "no\r\ncar\r\n"),
        ("images", "labels", "classes.txt", "no"),
        ("images", "labels", "Classes.TXT", "no"),
        ("images", "labels", "data.YAML", "names: [no]"),
        ("obj_train_data", "obj_train_data", "obj.names", "no\n"),
        ("images/train", "labels/train", "data.yaml", "names:\n  0: no\n  1: car"),
        ("train/images", "train/labels", "data.yaml", "nc: 1\nnames: ['no']"),
    ],
)
def test_yolo_in_the_layouts_that_tools_export(pictures, labels, names, text, tmp_path):
    folder = photos(tmp_path / pictures)
    write(tmp_path / names, text)
    for source in yolo(tmp_path / labels), folder, tmp_path, tmp_path / names:
        assert_right(read_labels(source, "no"), folder)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        lambda text: text.replace(" ", "\t").strip(),
        lambda text: text.replace("\n", " 0.93\n"),
        lambda text: text.replace("0 0.2 0.25 0.2 0.3", "0.0 0.1 0.1 0.3 0.2 0.2 0.4"),
    ],
    ids=["windows", "tabs", "confidence", "outline"],
)
def test_yolo_as_people_keep_it(edit, tmp_path):
    assert_right(read_labels(yolo(photos(tmp_path), edit)), tmp_path)


def test_yolo_keypoints_are_not_taken_for_an_outline(tmp_path):
    yolo(photos(tmp_path), lambda text: text.replace("\n", " 0.5 0.5" * 5 + "\n"))
    with pytest.raises(DataError, match="kpt_shape"):
        read_labels(tmp_path)
    write(tmp_path / "classes.txt", "face")
    assert_right(read_labels(write(tmp_path / "data.yaml", "names: [face]\nkpt_shape: [5, 2]")), tmp_path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0 40 25 40 30", "shares of the photo"),
        ("0 0.2 0.2 0.1", "expected a class number"),
        ("0 0,2 0,2 0,1 0,1", "cannot be read"),
        ("0 1.2 0.5 0.2 0.2", "outside"),
    ],
)
def test_a_bad_yolo_line_is_named(line, message, tmp_path):
    write(yolo(photos(tmp_path)) / "empty.txt", f"\n{line}")
    with pytest.raises(DataError, match=f"empty.txt, line 2: .*{message}"):
        read_labels(tmp_path)


@pytest.mark.parametrize("splits", [("train", "test"), ("Train", "TEST")])
def test_training_and_test_photos_are_not_mixed(splits, tmp_path):
    for split in splits:
        photos(tmp_path / "images" / split), yolo(tmp_path / "labels" / split)
    with pytest.raises(DataError, match="splits test and train"):
        read_labels(tmp_path)
    assert_right(read_labels(tmp_path / "images" / split), tmp_path / "images" / split)


def test_crops_have_no_labels_but_broken_labels_are_not_taken_for_crops(tmp_path):
    write(photos(tmp_path) / "notes.json", "{}"), write(tmp_path / "README.txt", "Crops.")
    assert find_labels(tmp_path) is None
    with pytest.raises(DataError, match="No such file"):
        find_labels(tmp_path / "missing")
    write(yolo(tmp_path) / "empty.jpg", "")
    with pytest.raises(ImageError, match=r"empty\.jpg"):
        find_labels(tmp_path)
    write(tmp_path / "a b.xml", "<annotation><obj")
    with pytest.raises(DataError, match=r"a b\.xml: cannot be read"):
        find_labels(tmp_path)


def test_a_label_file_with_its_suffix_in_capitals_is_not_passed_over(tmp_path):
    (yolo(photos(tmp_path)) / "a b.txt").rename(tmp_path / "a b.TXT")
    assert_right(read_labels(tmp_path), tmp_path)


def test_the_top_of_a_drive_is_a_folder_like_any_other(tmp_path):
    assert not describes_classes(Path(tmp_path.anchor))


def test_categories_that_look_the_same_are_one(tmp_path):
    text = coco(category_id=2).replace("sign", "cafe\u0301").replace('"car"', '" café "')
    for chosen in (), "café", "cafe\u0301":
        assert_right(read_labels(write(photos(tmp_path) / "labels.json", text), chosen), tmp_path)
