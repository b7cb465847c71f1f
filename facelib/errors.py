"""The refusals. Each message is one line that names the input and the cause."""

import unicodedata


def printable(text: object) -> str:
    """One line of plain text, whatever control characters or stray bytes a file's name holds."""
    return "".join(each if _is_plain(each) else ascii(each)[1:-1] for each in str(text))


def _is_plain(character: str) -> bool:
    # Python counts one kind of space as printable, and macOS puts another in each screenshot's name.
    return character.isprintable() or unicodedata.category(character) == "Zs"


class FacelibError(Exception):
    """The base of every refusal."""


class ImageError(FacelibError):
    """A photo or pixel array that cannot be used."""


class NoFaceError(ImageError):
    """A photo in which the face to verify was not found."""


class ModelError(FacelibError):
    """A model that cannot be read, written or run."""


class DataError(FacelibError, ValueError):
    """Samples, labels, lists or a data set that cannot be used."""


class MissingDataError(DataError):
    """A public data set that is absent or incomplete."""


class SettingError(FacelibError, ValueError):
    """A setting outside its range."""
