"""Upload a photo, and see its faces and why each was accepted. It needs a running kernel."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ipywidgets

from facelib.drawing import encoded, preview
from facelib.errors import FacelibError, ImageError
from facelib.explanation import explain
from facelib.formats.cascades import ModelLike, load_cascade
from facelib.images import RAW_SUFFIXES, Pixels, as_rgb
from facelib.plots.style import rendered
from facelib.scanning.detection import detect


def uploaded_pixels(name: str, content: bytes) -> Pixels:
    """An uploaded photo, read as any file is, so that it meets the same checks."""
    with TemporaryDirectory() as folder:
        suffix = Path(name).suffix.lower()  # A raw file is known by this alone.
        file = Path(folder) / f"upload{suffix if suffix in RAW_SUFFIXES else ''}"
        file.write_bytes(content)
        try:
            return as_rgb(file)
        except ImageError as error:
            raise ImageError(str(error).replace(str(file), name)) from error


class PhotoExplorer(ipywidgets.VBox):
    """A button that takes a photo, the photo with its boxes, and the explanation of any one of them."""

    def __init__(self, model: ModelLike = None) -> None:
        self.cascade = load_cascade(model)
        self.pixels: Pixels | None = None
        self.upload = ipywidgets.FileUpload(description="Choose a photo", layout={"width": "14em"})
        self.message = ipywidgets.HTML()
        self.choice = ipywidgets.Dropdown(description="Explain")
        fitted = {"max_width": "100%", "align_self": "flex-start"}
        self.photo = ipywidgets.Image(format="jpeg", layout=fitted)
        self.why = ipywidgets.Image(format="png", layout=fitted)
        super().__init__([self.upload, self.message])
        self.upload.observe(self._on_upload, "value")
        self.choice.observe(lambda _: self._saying_errors(self._explain), "value")

    def _on_upload(self, change: Any) -> None:
        for file in change.new:
            self.children, self.choice.options = (self.upload, self.message), ()
            self._saying_errors(self._detect, file["name"], bytes(file["content"]))

    def _saying_errors(self, action: Callable[..., None], *arguments: Any) -> None:
        """An error raised in a widget's callback would go to a log that the reader never sees."""
        try:
            action(*arguments)
        except FacelibError as error:
            self.message.value = escape(str(error))

    def _detect(self, name: str, content: bytes) -> None:
        self.message.value = "Looking…"
        self.pixels = uploaded_pixels(name, content)
        faces = detect(self.pixels, self.cascade)
        self.message.value = escape(f"{name}: {len(faces) or 'no'} face{'s' * (len(faces) != 1)} found.")
        self.photo.value = preview(self.pixels, faces)
        self.choice.options = [
            (f"Face {number} at ({face.x}, {face.y}), score {face.score:.1f}", face)
            for number, face in enumerate(faces, 1)
        ]
        self.choice.index = 0 if faces else None
        self.children = self.upload, self.message, self.photo, *((self.choice, self.why) if faces else ())

    def _explain(self) -> None:
        if self.choice.value is not None and self.pixels is not None:
            figure = explain(self.pixels, self.choice.value, self.cascade).plot()
            self.why.value = encoded(rendered(figure), "PNG")
