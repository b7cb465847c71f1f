"""Writing a cascade as XML that OpenCV loads and runs."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from facelib.cascade import Cascade
from facelib.errors import ModelError
from facelib.features.planes import Array
from facelib.formats.staging import as_staged, for_counting
from facelib.formats.xml_reader import LENIENCY, MIN_CONTRAST, VERSION


def cascade_xml(cascade: Cascade) -> bytes:
    """The file's contents. A model that OpenCV cannot express raises `ModelError`, with the reason."""
    try:
        staged = _expressible(cascade)
    except ModelError as error:
        raise ModelError(
            f"OpenCV cannot run this model: {error}. Train with for_opencv=True, or --out NAME.xml"
        ) from error
    features, used = np.unique(staged.features.view(f"V{staged.features.itemsize}"), return_inverse=True)
    trees, starts = _trees(staged, used), staged.stage_starts
    stages = [
        _tag("maxWeakCount", end - start)
        + _tag("stageThreshold", _numbers([threshold]))
        + _list("weakClassifiers", trees[start:end])
        for start, end, threshold in zip(starts, starts[1:], _raised(staged.stage_thresholds), strict=False)
    ]
    haar = staged.family == "haar"
    own = {"version": VERSION, "scaleFactor": cascade.scale_factor, "minScore": cascade.min_score}
    if cascade.soft:
        own["softThreshold"] = float(cascade.stage_thresholds[-1])
    lines = [
        '<?xml version="1.0"?>\n<opencv_storage>\n<cascade type_id="opencv-cascade-classifier">',
        _tag("stageType", "BOOST") + _tag("featureType", staged.family.upper()),
        _tag("height", staged.window[1]) + _tag("width", staged.window[0]),
        _tag("stageParams", _tag("maxWeakCount", staged.stage_sizes.max())),
        _tag("featureParams", _tag("maxCatCount", 0 if haar else 256)),
        _tag("facelib", "".join(map(_tag, own, own.values()))),
        _tag("stageNum", len(stages)),
        _list("stages", stages),
        _list("features", map(_haar if haar else _lbp, features.view(staged.features.dtype).tolist())),
        "</cascade>\n</opencv_storage>\n",
    ]
    return "\n".join(lines).encode()


def _expressible(cascade: Cascade) -> Cascade:
    if cascade.family not in ("haar", "lbp"):
        raise ModelError(f"its features are {cascade.family}, and OpenCV has only Haar and LBP")
    if cascade.second_look:
        raise ModelError("it takes a second look at each box, and OpenCV cannot")
    if cascade.family == "haar" and cascade.min_contrast != MIN_CONTRAST:
        raise ModelError(
            f"it reads windows whose standard deviation is above {cascade.min_contrast:g}, "
            f"and OpenCV's limit is fixed at {MIN_CONTRAST:g}"
        )
    return as_staged(for_counting(cascade)) if cascade.soft else cascade


def _raised(thresholds: Array) -> Array:
    """What to write so that OpenCV's leniency gives these thresholds back, or else the next ones down."""
    raised = np.nextafter(thresholds + LENIENCY, np.inf)
    for _ in range(2):
        raised = np.where(raised - LENIENCY > thresholds, np.nextafter(raised, -np.inf), raised)
    return raised


def _trees(cascade: Cascade, used: Array) -> list[str]:
    trees = []
    for tree, (start, end) in enumerate(zip(cascade.tree_starts, cascade.tree_starts[1:], strict=False)):
        children, leaves = cascade.children[start:end], cascade.leaves[start + tree : end + tree + 1]
        if end - start == 1:  # OpenCV may take a stump's leaves as left and right, whatever its links say.
            children, leaves = np.array([[0, -1]]), leaves[-children[0]]
        links = np.column_stack([children, used[start:end]]).tolist()
        tests = cascade.thresholds[start:end].reshape(end - start, -1).tolist()
        nodes = " ".join(_numbers(link + test) for link, test in zip(links, tests, strict=True))
        trees.append(_tag("internalNodes", nodes) + _tag("leafValues", _numbers(leaves.tolist())))
    return trees


def _haar(feature: Any) -> str:
    rects, weights, tilted = feature
    rows = [[*rect, weight] for rect, weight in zip(rects.tolist(), weights.tolist(), strict=True)]
    solid = [row for row in rows if all(row[2:])] or [[0] * 5]
    return _tag("rects", "".join(_tag("_", _numbers(row)) for row in solid)) + _tag("tilted", int(tilted))


def _lbp(feature: Any) -> str:
    return _tag("rect", _numbers(feature[0].tolist()))


def _numbers(numbers: list[Any]) -> str:
    """Nine digits give any single-precision number back exactly."""
    return " ".join(str(each) if isinstance(each, int) else f"{each:.9g}" for each in numbers)


def _tag(name: str, content: object) -> str:
    return f"<{name}>{content}</{name}>"


def _list(name: str, items: Iterable[str]) -> str:
    return _tag(name, "".join(f"\n<_>{item}</_>" for item in items))
