import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn import ensemble, naive_bayes, neighbors, svm, tree
from sklearn.kernel_ridge import KernelRidge as ReferenceRidge

from painter_core.classifiers import kernel_ridge
from painter_core.classifiers.geometry import spread
from painter_core.classifiers.pipeline import Pipeline
from painter_core.classifiers.preprocessing import KINDS, _whitening
from painter_core.classifiers.registry import CLASSIFIERS, classifier_named
from painter_core.classifiers.spaces import first_guess
from painter_core.classifiers.validation import Validation
from tests.support.clusters import clusters


def fitted(name, examples, **params):
    kind = classifier_named(name)
    return Pipeline.fit(kind, examples, first_guess(kind.space) | params)


def with_head(examples):
    centres = np.stack(
        [examples.embeddings[examples.labels == c].mean(0) for c in range(examples.classes)]
    )
    return replace(examples, head=np.column_stack([centres, -(centres**2).sum(1) / 2]))


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_classifier_learns_and_reloads_and_ignores_its_batch(name, classes):
    pipeline, new = fitted(name, with_head(clusters(classes))), clusters(classes, seed=1)
    scores = pipeline.scores(new.embeddings)
    assert (scores.argmax(1) == new.labels).mean() > 0.85
    loaded = Pipeline.from_bytes(classifier_named(name), pipeline.to_bytes())
    np.testing.assert_allclose(loaded.scores(new.embeddings), scores, atol=1e-6)
    np.testing.assert_allclose(loaded.scores(new.embeddings[3:4]), scores[3:4], atol=1e-6)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_trial_scores_as_a_plain_fit_does_and_never_picks_a_left_out_class(name):
    examples, kind = with_head(clusters(noise=2)), classifier_named(name)
    validation, params = (
        Validation(examples, 5, 0),
        first_guess(kind.space) | {"preprocess": "none"},
    )
    part = next(validation.each_fold(kind, params))
    learn = examples.take(np.flatnonzero(validation.folds != 0))
    plain = Pipeline.fit(kind, learn, params).scores(examples.embeddings[part.rows])
    np.testing.assert_allclose(part.scores, plain, atol=0.01)
    [(held, _)] = validation.predict_leave_group_out(kind, params, [examples.labels])
    assert not held.right.any()


@pytest.mark.parametrize("ridge", [3e-3, 0.3])
def test_kernel_ridge_leave_group_out_equals_a_fit_without_each_group(ridge):
    works, kind = clusters(each=8, noise=2), classifier_named("kernel-ridge")
    works = replace(works, paintings=works.paintings // 2, fair=works.paintings % 8 > 1)
    examples = works.with_views([clusters(each=8, noise=2, seed=1).embeddings])
    params = {"preprocess": "none", "gamma": 0.5, "ridge": ridge}
    points, targets = examples.embeddings[:].astype(np.float32), np.eye(5)[examples.labels]
    reference = ReferenceRidge(alpha=ridge, kernel="rbf", gamma=0.5 / spread(points))
    groupings = [examples.paintings, examples.labels]
    for held, groups in Validation(examples, 5, 0).predict_leave_group_out(kind, params, groupings):
        assert held.rows.tolist() == np.flatnonzero(examples.fair).tolist()
        for row, scores in zip(held.rows, held.scores, strict=True):
            rest = groups != groups[row]
            reference.fit(points[rest], targets[rest], examples.weights[rest])
            np.testing.assert_allclose(scores, reference.predict(points[[row]])[0], atol=2e-3)


@pytest.mark.parametrize("preprocess", KINDS)
@pytest.mark.parametrize("name", ["kernel-ridge", "knn"])
def test_a_large_sets_fold_scores_as_a_plain_fit_does(name, preprocess, monkeypatch):
    monkeypatch.setattr("painter_core.classifiers.validation.SHARED_ROWS", 10)
    works, kind = clusters().with_views([clusters(seed=2).embeddings]), classifier_named(name)
    params = first_guess(kind.space) | {"preprocess": preprocess}
    validation = Validation(works, 5, 0)
    part = next(validation.each_fold(kind, params))
    plain = Pipeline.fit(kind, works.take(np.flatnonzero(validation.folds != 0)), params)
    np.testing.assert_array_equal(part.scores, plain.scores(works.embeddings[part.rows]))


def test_a_large_set_is_never_copied_for_its_views_or_its_fit(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "LANDMARKS", 50)
    works = clusters(each=20_000, width=200)
    fitted("kernel-ridge", clusters())  # so that no import is counted
    tracemalloc.start()
    fitted("kernel-ridge", works.with_views([works.embeddings]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < works.embeddings.size * 2


def references(gamma):
    weak = tree.DecisionTreeClassifier(max_depth=12, max_features="sqrt", min_samples_leaf=2)
    return [
        ("svm", {}, svm.SVC(C=10, gamma=0.5 * gamma)),
        ("svm", {"kernel": "poly"}, svm.SVC(C=10, gamma=0.5 * gamma, kernel="poly", coef0=1)),
        ("svm", {"kernel": "linear"}, svm.SVC(C=5 * gamma, kernel="linear")),
        ("naive-bayes", {}, naive_bayes.GaussianNB(var_smoothing=0.1)),
        ("knn", {}, neighbors.KNeighborsClassifier(15, weights="distance")),
        ("decision-tree", {}, tree.DecisionTreeClassifier(min_samples_leaf=2, random_state=0)),
        ("random-forest", {}, ensemble.RandomForestClassifier(200, random_state=0)),
        ("adaboost", {}, ensemble.AdaBoostClassifier(weak, n_estimators=100, random_state=0)),
    ]


@pytest.mark.parametrize("case", range(8))
def test_saved_arrays_predict_as_scikit_learn_does(case):
    learn, new = clusters(noise=3), clusters(noise=3, seed=1).embeddings.astype(np.float32)
    points = learn.embeddings.astype(np.float32)
    name, params, reference = references(1 / spread(points))[case]
    found = fitted(name, learn, preprocess="none", **params).scores(new).argmax(1)
    np.testing.assert_array_equal(found, reference.fit(points, learn.labels).predict(new))


@pytest.mark.parametrize("most_exact", [1000, 10], ids=["exact", "landmarks"])
@pytest.mark.parametrize("views", [0, 1])
def test_kernel_ridge_agrees_with_scikit_learn(views, most_exact, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "MAX_EXACT", most_exact)
    learn = clusters().with_views([clusters(seed=2).embeddings] * views)
    new, counts = clusters(seed=1).embeddings, np.repeat([1, 0.03][: 1 + views], 150)
    points = learn.embeddings[:].astype(float)
    reference = ReferenceRidge(alpha=0.01, kernel="rbf", gamma=0.5 / spread(points))
    expected = reference.fit(points, np.eye(5)[learn.labels], counts).predict(new.astype(float))
    found = fitted("kernel-ridge", learn, preprocess="none", gamma=0.5, ridge=0.01).scores(new)
    np.testing.assert_allclose(found, expected, atol=3e-3)


def test_landmarks_cap_the_size_and_keep_the_accuracy(monkeypatch):
    learn, new = clusters(each=200, noise=2), clusters(each=200, noise=2, seed=1)
    exact = fitted("kernel-ridge", learn)
    monkeypatch.setattr(kernel_ridge, "MAX_EXACT", 150)
    monkeypatch.setattr(kernel_ridge, "LANDMARKS", 150)
    monkeypatch.setattr(kernel_ridge, "BLOCK", 300)
    capped = fitted("kernel-ridge", learn)
    assert len(capped.classifier.landmarks) == 150
    accuracy = [(m.scores(new.embeddings).argmax(1) == new.labels).mean() for m in (exact, capped)]
    assert accuracy[1] >= accuracy[0] - 0.02 > 0.7


def test_whitening_is_no_stronger_for_dimensions_that_the_works_do_not_span():
    residuals = np.random.default_rng(0).normal(size=(30, 30)).astype(np.float32)
    wide = np.pad(residuals, [(0, 0), (0, 270)])
    np.testing.assert_allclose(_whitening(wide)[:30, :30], _whitening(residuals), atol=1e-4)


@pytest.mark.parametrize("preprocess", KINDS)
def test_no_preprocessing_leaks_labels_into_the_held_out_folds(preprocess):
    noise, kind = clusters(noise=1000, width=200), classifier_named("logistic")
    params = {"preprocess": preprocess, "C": 100.0}
    [(held, _)] = Validation(noise, 5, 0).predict_leave_group_out(kind, params, [noise.paintings])
    assert held.right.mean() < 0.35
