"""What the scanner and the trainer ask of a feature family, and how compiled code reaches the right one."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numba import types
from numba.extending import overload

from facelib.features import channels, haar, lbp
from facelib.features.planes import Array, Reader, Recipe, Size


class Family(Protocol):
    """A module that also holds the compiled `locate`, `value`, `passes` and `usable`, and their `Test`."""

    FEATURE: Any  # the dtype of a feature
    THRESHOLD: Any  # the dtype of a node's threshold
    PLANE: Any  # the type of a plane's entries
    VALUE: Any  # the type of a feature's value
    NODE: Any  # the dtype of a node as the kernels read it
    STRIDES: Any  # the steps between windows that its planes allow
    MARGIN: int  # pixels around a window that affect its features

    def reader(self, pixels: Array, recipe: Recipe) -> Reader | None: ...
    def goes_right(self, value: float, threshold: Any) -> bool: ...
    def fits(self, features: Array, window: Size) -> Array: ...
    def random_features(self, rng: np.random.Generator, window: Size, count: int) -> Array: ...
    def plane_count(self, recipe: Recipe) -> int: ...
    def make_planes(self, pixels: Array, recipe: Recipe, work: Array, planes: Array) -> None: ...
    def taps(self, features: Array, stride: int) -> Array: ...
    def fill_nodes(self, nodes: Array, features: Array) -> None: ...


FAMILIES: dict[str, Family] = {"haar": haar, "channels": channels, "lbp": lbp}


def make_nodes(family: Family, features: Array, base: Array, row: Array | int = 0) -> Array:
    """Nodes whose taps lie `base + row × pitch` entries from a window's position."""
    nodes = np.zeros(len(features), family.NODE)
    nodes["base"], nodes["row"] = base, row
    family.fill_nodes(nodes, features)
    return nodes


def _family_of(kind: Any) -> Any:
    modules: list[Any] = list(FAMILIES.values())
    if isinstance(kind, types.Record):
        return next(family for family in modules if kind.dtype.names == family.NODE.names)
    return next(family for family in modules if kind.instance_class is family.Test)


def _by_family(name: str, passed_on: bool = True) -> Callable[..., Any]:
    """A compiled function that stands for `name` in whichever family its first argument belongs to.

    Unless it is `passed_on`, that argument only names the family.
    """

    def generic(*arguments: Any) -> Any:
        raise TypeError(f"{name} exists only inside kernels")

    @overload(generic, jit_options={"forceinline": True})
    def choose(*arguments: Any) -> Any:
        function = getattr(_family_of(arguments[0]), name)

        def call(*arguments: Any) -> Any:
            return function(*arguments)

        def call_without(*arguments: Any) -> Any:
            return function(*arguments[1:])

        return call if passed_on else call_without

    return generic


make_planes = _by_family("make_planes", passed_on=False)  # (node, pixels, recipe, work, planes)
locate = _by_family("locate")  # (node, pitch) -> test
value = _by_family("value")  # (test, planes, position) -> the feature's value
passes = _by_family("passes")  # (test, planes, position) -> whether the window goes right
usable = _by_family("usable")  # (test, planes, position) -> whether the window has enough contrast
