import numpy as np
import pytest
from sklearn.datasets import load_iris, make_friedman1, make_hastie_10_2
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from facelib.boosting.estimators import AdaBoost, BoostedTrees
from facelib.errors import DataError, SettingError


@pytest.mark.parametrize(
    "model",
    [AdaBoost(10), AdaBoost(10, variant="real"), AdaBoost(10, variant="gentle", depth=2), BoostedTrees(30)],
    ids=repr,
)
def test_scikit_learns_checks_pass(model):
    results = check_estimator(model, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_samme_is_scikit_learns_with_votes_halved():
    X, y = load_iris(return_X_y=True)
    X = X + np.random.default_rng(0).normal(0, 0.5, X.shape)
    ours = AdaBoost(15, variant="samme", learner=GaussianNB(var_smoothing=0)).fit(X, y)
    theirs = AdaBoostClassifier(GaussianNB(var_smoothing=0), n_estimators=15).fit(X, y)
    votes = np.array([vote for _, vote in ours.committees_[0]])
    np.testing.assert_allclose(2 * votes, theirs.estimator_weights_[: len(votes)])
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("variant", ["discrete", "real", "gentle"])
def test_our_trees_boost_as_scikit_learns_do(variant):
    X, y = make_hastie_10_2(1000, random_state=0)
    X = X.round(1)
    ours = AdaBoost(8, variant=variant, depth=2).fit(X, y)
    borrowed = AdaBoost(8, variant=variant, learner=DecisionTreeClassifier(max_depth=2)).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), borrowed.decision_function(X), atol=1e-6)


def test_boosted_trees_are_scikit_learns():
    X, y = make_friedman1(500, random_state=0)
    X = X.round(2)
    ours = BoostedTrees(30).fit(X, y)
    theirs = GradientBoostingRegressor(n_estimators=30, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-8)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=0.01)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"variant": "samme"},
        {"variant": "samme", "learner": KNeighborsClassifier(15)},
        {"variant": "real", "learner": LogisticRegression()},
        {"variant": "gentle", "learner": DecisionTreeRegressor(max_depth=1), "resample": True},
    ],
    ids=repr,
)
def test_any_learner_works_in_a_pipeline_with_named_classes(settings):
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), AdaBoost(10, **settings))
    assert cross_val_score(pipeline, X, np.array(["a", "b", "c"])[y], cv=3).mean() > 0.9


@pytest.mark.parametrize("variant", ["discrete", "real", "gentle", "samme"])
def test_importance_finds_the_feature_behind_many_classes(variant):
    X = np.random.default_rng(0).random((600, 5))
    importances = AdaBoost(10, variant=variant).fit(X, (8 * X[:, 3]).astype(int)).feature_importances_
    assert importances.sum() == pytest.approx(1) and importances[3] > 0.9


def test_an_unlucky_draw_does_not_end_the_run():
    X, y = make_hastie_10_2(300, random_state=0)
    votes = [
        vote for _, vote in AdaBoost(30, learner=LogisticRegression(), resample=True).fit(X, y).committees_[0]
    ]
    assert len(votes) == 30 and min(votes) < 0


def test_with_nothing_to_learn_the_odds_are_even():
    model = AdaBoost().fit(np.zeros((4, 2)), [0, 1, 0, 1])
    assert model.predict_proba([[0, 0]]).tolist() == [[0.5, 0.5]]
    assert model.hardness_.tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(
    "settings",
    [
        {"n_rounds": 0},
        {"depth": 1.5},
        {"variant": "mild"},
        {"learning_rate": 0},
        {"resample": True},
        {"variant": "real", "learner": LinearSVC()},
    ],
    ids=repr,
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(SettingError, match=f"{next(iter(settings))}|probabilities"):
        AdaBoost(**settings).fit(np.eye(2), [0, 1])


@pytest.mark.parametrize("model", [AdaBoost(2), BoostedTrees(2)])
def test_bad_samples_are_refused_in_one_line(model):
    with pytest.raises(DataError, match=r"^Input X contains NaN\.\Z"):
        model.fit([[0.0], [np.nan]], [0, 1])
    with pytest.raises(DataError, match="3 features"):
        model.fit(np.eye(2), [0, 1]).predict(np.eye(3))
