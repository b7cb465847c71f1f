"""Our own cascade file: a NumPy archive of plain arrays, with a format version and no pickle."""

import io
import math
import sys
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from facelib.cascade import Cascade
from facelib.errors import ModelError
from facelib.features.planes import Array
from facelib.second_look import SecondLook

KIND, VERSION = "facelib cascade", 1
MAX_UNPACKED_BYTES = 256 << 20
_LOOK = "look_"  # starts the names of a second look's arrays
_SCALARS = {
    "family": str,
    "soft": bool,
    "two_sided": bool,
    "min_contrast": float,
    "scale_factor": float,
    "min_score": float,
    "description": str,
}


def write_cascade(cascade: Cascade, file: BinaryIO) -> None:
    arrays = cascade.arguments()
    if look := arrays.pop("second_look"):
        arrays |= {_LOOK + name: array for name, array in vars(look).items()}
    np.savez_compressed(file, kind=KIND, version=VERSION, **arrays)


def read_cascade(content: bytes) -> Cascade:
    arrays = read_arrays(content, KIND, VERSION)
    try:
        scalars: dict[str, Any] = {name: kind(arrays[name].item()) for name, kind in _SCALARS.items()}
        names = [name for name in arrays if name.startswith(_LOOK)]
        look: dict[str, Any] = {name.removeprefix(_LOOK): arrays.pop(name) for name in names}
        arguments: dict[str, Any] = arrays | scalars
        with np.errstate(over="raise", invalid="raise"):
            return Cascade(**arguments, second_look=SecondLook(**look) if look else None)
    except (KeyError, TypeError, ValueError, ArithmeticError) as error:
        raise ModelError(f"a part of the model is missing or malformed ({error})") from error


def read_arrays(content: bytes, kind: str, version: int) -> dict[str, Array]:
    """The arrays of an archive that says it is of this `kind`, in this format `version` or an earlier one."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ModelError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB")
            arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in archive.namelist()}
    except ModelError:
        raise
    except Exception as error:  # A damaged archive fails in a dozen ways, in zipfile, zlib and NumPy.
        raise ModelError("it is cut short, damaged or not a model file") from error
    _check_label(arrays, kind, version)
    return {name: array for name, array in arrays.items() if name not in ("kind", "version")}


def _array(content: bytes) -> Array:
    """Like `np.load`, but it trusts the bytes that are there, not a header that may ask for terabytes."""
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(file)
    array = np.frombuffer(content, dtype, math.prod(shape), file.tell())
    if dtype.kind == "U" and (array.view(f"{dtype.byteorder}u4") > sys.maxunicode).any():
        raise ValueError("text that is not Unicode")
    return array.reshape(shape, order="F" if fortran_order else "C").copy()


def _check_label(arrays: Mapping[str, Array], kind: str, version: int) -> None:
    found = arrays.get("version", np.empty(0))
    if str(arrays.get("kind")) != kind or found.shape != () or found.dtype.kind not in "iu":
        raise ModelError(f"it is not a {kind} file")
    if found > version:
        raise ModelError(
            f"it is in format {found}, from a newer facelib; this one reads up to format {version}"
        )
