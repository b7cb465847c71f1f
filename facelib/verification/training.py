"""Training a verifier, or only its threshold, from photos of known people."""

import hashlib
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from tqdm import tqdm

from facelib.batches import map_in_order
from facelib.errors import DataError, ImageError
from facelib.files import PathLike
from facelib.images import ImageLike, find_photos
from facelib.verification.calibration import DEFAULT_RATE, HIGHEST_RATE, calibrate, lowest_rate
from facelib.verification.descriptor import LENGTH
from facelib.verification.histograms import Codes
from facelib.verification.joint_bayes import JointBayes
from facelib.verification.landmarks import Landmarker
from facelib.verification.projection import fit_projection
from facelib.verification.scoring import Scorer
from facelib.verification.subject import describe_photo
from facelib.verification.verifier import Verifier, VerifierLike, load_landmarker, load_verifier

People = PathLike | Mapping[Any, Iterable[ImageLike]]

MIN_PEOPLE, MAX_PHOTOS = 6, 50_000
MOST_SET_ASIDE = 800
# After PCA, nearly all that is off the diagonal of the identities' covariance is noise.
BETWEEN_SHRINKAGE = 0.9
EM_STEPS = 10  # Later steps only fade the axes that already have no weight.

log = logging.getLogger("facelib")


def train_verifier(people: People, seed: int = 0, threads: int | None = None) -> Verifier:
    """Train a verifier on a folder that holds a folder of photos for each person.

    `people` may also map each name to photos. Some people are set aside to measure the threshold. Photos
    that cannot be read, show no face or repeat another are left out, and logged.
    """
    landmarker = load_landmarker()
    return fit_verifier(landmarker, *_describe_people(people, landmarker, threads), seed)


def calibrate_verifier(people: People, model: VerifierLike = None, threads: int | None = None) -> Verifier:
    """A copy of a verifier, by default the shipped one, with thresholds measured on these people.

    They must be people whom it was not trained on. One photo of each is enough, given enough people.
    """
    verifier = load_verifier(model)
    descriptors, person = _describe_people(people, verifier.landmarker, threads)
    calibration = calibrate(verifier.scorer.matrix, verifier.projection(descriptors), person)
    return _announced(replace(verifier, calibration=calibration))


def fit_verifier(landmarker: Landmarker, descriptors: Codes, people: ArrayLike, seed: int = 0) -> Verifier:
    """Learn the projection and Joint Bayesian from most of the people, and the thresholds from the rest."""
    person, aside = np.asarray(people), set_aside(people, seed)
    projection = fit_projection(descriptors[~aside], seed)
    vectors = projection(descriptors)
    model = JointBayes(between_shrinkage=BETWEEN_SHRINKAGE, max_iter=EM_STEPS).fit(
        vectors[~aside], person[~aside]
    )
    scorer = Scorer(
        model.mean_.astype(np.float32), model.scorer_.axes.astype(np.float32), model.scorer_.spread
    )
    calibration = calibrate(scorer.matrix, vectors[aside], person[aside])
    return _announced(Verifier(landmarker, projection, scorer, calibration))


def set_aside(people: ArrayLike, seed: int = 0) -> NDArray[np.bool_]:
    """The photos kept for the threshold: those of the people with fewest, whom training will miss least.

    They are a seventh of the people, or up to half if the default rate needs more.
    """
    _, person, photos = np.unique(people, return_inverse=True, return_counts=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(photos)), photos))
    count = min(len(photos) // 7, MOST_SET_ASIDE)
    while count < len(photos) // 2 and lowest_rate(photos[order[:count]]) > DEFAULT_RATE:
        count += 1
    if lowest_rate(photos[order[:count]]) >= HIGHEST_RATE:
        raise DataError(
            f"{len(person)} photos of {len(photos)} people are too few to train on and set a threshold"
        )
    return np.isin(person, order[:count])


def describe_all(
    photos: Sequence[ImageLike], landmarker: Landmarker, threads: int | None = None
) -> tuple[Codes, dict[int, str]]:
    """Every photo's descriptor, and by position the cause for each photo that gave none."""

    def attempt(photo: ImageLike) -> Codes | str:
        try:
            return describe_photo(photo, landmarker)[1]
        except ImageError as error:
            return str(error)

    descriptors, failures = np.zeros((len(photos), 2, LENGTH), np.uint8), {}
    answers = map_in_order(attempt, photos, threads)
    for row, answer in enumerate(tqdm(answers, total=len(photos), unit=" photos", disable=None, leave=False)):
        if isinstance(answer, str):
            failures[row] = answer
        else:
            descriptors[row] = answer
    return descriptors, failures


def _describe_people(
    people: People, landmarker: Landmarker, threads: int | None
) -> tuple[Codes, NDArray[Any]]:
    albums = dict(people) if isinstance(people, Mapping) else _albums(Path(people))
    rows = [
        (name, photo)
        for name, album in albums.items()
        for photo in (find_photos(album) if isinstance(album, str | os.PathLike) else album)
    ]
    person = np.array([str(name) for name, _ in rows])
    _check_size(person)
    descriptors, failures = describe_all([photo for _, photo in rows], landmarker, threads)
    kept: dict[bytes, int] = {}
    for row, descriptor in enumerate(descriptors):
        if row in failures:
            log.warning("Left out %s", failures[row])
        # A copy would pass for a second photo with no variation, or for a perfect impostor.
        elif (first := kept.setdefault(hashlib.sha256(descriptor.tobytes()).digest(), row)) != row:
            log.warning("Left out a photo of %s: it repeats one of %s", person[row], person[first])
    usable = list(kept.values())
    _check_size(person[usable])
    return descriptors[usable], person[usable]


def _albums(folder: Path) -> dict[str, list[ImageLike]]:
    if not folder.is_dir():
        raise DataError(f"{folder}: is not a folder")
    albums: dict[str, list[ImageLike]] = {}
    for photo in find_photos(folder):
        if len(parts := photo.relative_to(folder).parts) > 1:
            albums.setdefault(parts[0], []).append(photo)
        else:
            log.warning("Left out %s: it is in no person's folder", photo)
    return albums


def _check_size(person: NDArray[Any]) -> None:
    if len(person) > MAX_PHOTOS:
        raise DataError(f"{len(person):,} photos are past the limit of {MAX_PHOTOS:,}")
    if (count := len(np.unique(person))) < MIN_PEOPLE:
        raise DataError(
            f"at least {MIN_PEOPLE} people are needed, each with a folder of usable photos, not {count}"
        )


def _announced(verifier: Verifier) -> Verifier:
    if (rate := verifier.calibration.default_rate) > DEFAULT_RATE:
        log.warning("With so few people, the threshold is set for %.1f%% false accepts, not 1%%", 100 * rate)
    return verifier
