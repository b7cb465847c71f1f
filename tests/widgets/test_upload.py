import io
from datetime import UTC, datetime

import pytest
from PIL import Image

import facelib
from facelib import samples
from facelib.widgets.upload import PhotoExplorer, uploaded_pixels


def upload(explorer, name, content):
    file = {"name": name, "type": "", "size": len(content), "last_modified": datetime.now(UTC)}
    explorer.upload.value = [{**file, "content": memoryview(content)}]


def test_each_face_of_an_upload_can_be_explained():
    explorer, path = PhotoExplorer(), samples.photo_path("montage")
    upload(explorer, "us.jpg", path.read_bytes())
    assert [face for _, face in explorer.choice.options] == facelib.detect(path)
    first = bytes(explorer.why.value)
    explorer.choice.index = 1
    assert first.startswith(b"\x89PNG") and bytes(explorer.why.value) != first

    upload(explorer, "wall.png", (samples.DATA / "backgrounds/brick.png").read_bytes())
    assert "no faces" in explorer.message.value and explorer.why not in explorer.children


def test_a_bad_upload_is_named_as_text_and_clears_the_last():
    explorer, content = PhotoExplorer(), samples.photo_path("hopper").read_bytes()
    upload(explorer, "good.jpg", content)
    upload(explorer, "<b>cut.jpg", content[:3000])
    assert explorer.message.value.startswith("&lt;b&gt;cut.jpg: ")
    assert explorer.children == (explorer.upload, explorer.message)


def test_a_raw_files_thumbnail_is_not_taken_for_the_photo():
    Image.new("RGB", (16, 12)).save(thumbnail := io.BytesIO(), "TIFF")
    with pytest.raises(facelib.FacelibError, match=r"^a\.NEF: a camera's raw file"):
        uploaded_pixels("a.NEF", thumbnail.getvalue())
