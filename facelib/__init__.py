"""Classical face detection and verification: boosted cascades and Joint Bayesian."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facelib.errors import FacelibError as FacelibError

if TYPE_CHECKING:
    from facelib.batches import detect_many as detect_many
    from facelib.boosting.estimators import AdaBoost as AdaBoost
    from facelib.boosting.estimators import BoostedTrees as BoostedTrees
    from facelib.cascade import Cascade as Cascade
    from facelib.evaluation import evaluate as evaluate
    from facelib.explanation import explain as explain
    from facelib.formats.cascades import load_cascade as load_cascade
    from facelib.formats.cascades import save_cascade as save_cascade
    from facelib.scanning.detection import Face as Face
    from facelib.scanning.detection import Faces as Faces
    from facelib.scanning.detection import detect as detect
    from facelib.training.trainer import train as train
    from facelib.training.trainer import train_cascade as train_cascade
    from facelib.verification.joint_bayes import JointBayes as JointBayes
    from facelib.verification.training import calibrate_verifier as calibrate_verifier
    from facelib.verification.training import train_verifier as train_verifier
    from facelib.verification.verdict import Verdict as Verdict
    from facelib.verification.verdict import verify as verify
    from facelib.verification.verdict import verify_pairs as verify_pairs
    from facelib.verification.verifier import Verifier as Verifier
    from facelib.verification.verifier import load_verifier as load_verifier
    from facelib.verification.verifier import save_verifier as save_verifier

__version__ = "0.1.0"

# Each name loads on first use, so that `facelib --help` does not wait for NumPy and Numba.
_HOMES: dict[str, str] = {
    "detect": "scanning.detection",
    "Face": "scanning.detection",
    "Faces": "scanning.detection",
    "detect_many": "batches",
    "explain": "explanation",
    "evaluate": "evaluation",
    "Cascade": "cascade",
    "load_cascade": "formats.cascades",
    "save_cascade": "formats.cascades",
    "train": "training.trainer",
    "train_cascade": "training.trainer",
    "verify": "verification.verdict",
    "Verdict": "verification.verdict",
    "verify_pairs": "verification.verdict",
    "Verifier": "verification.verifier",
    "load_verifier": "verification.verifier",
    "save_verifier": "verification.verifier",
    "train_verifier": "verification.training",
    "calibrate_verifier": "verification.training",
    "JointBayes": "verification.joint_bayes",
    "AdaBoost": "boosting.estimators",
    "BoostedTrees": "boosting.estimators",
}
__all__ = ["FacelibError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'facelib' has no attribute {name!r}")
    return getattr(import_module(f"facelib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
