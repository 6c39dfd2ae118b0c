"""scikit-learn's trees and their ensembles, kept as plain arrays that outlive its versions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from painter_core.classifiers.contract import Classifier, Examples, Indices, Matrix
from painter_core.classifiers.spaces import Params, Range, Space
from painter_core.parallel import cores


@dataclass(frozen=True)
class Trees(Classifier):
    roots: Indices
    children: Indices
    """Left and right. A leaf is its own child."""
    features: Indices
    thresholds: Matrix
    votes: Matrix
    vote_classes: Indices
    vote_starts: Indices
    """Each node's votes for the classes, as a compressed sparse row."""
    classes: Indices

    @classmethod
    def _gather(cls, fitted: Sequence[Any], weights: Matrix | None = None) -> Self:
        """With `weights` a leaf gives its tree's weight to one class; without, it shares it out."""
        from scipy.sparse import csr_array, vstack

        trees = [model.tree_ for model in fitted]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        children, votes = [], []
        for number, (root, tree) in enumerate(zip(roots, trees, strict=True)):
            pairs = np.column_stack([tree.children_left, tree.children_right])
            children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
            shares = tree.value[:, 0] / len(trees)
            if weights is not None:
                shares = np.eye(shares.shape[1])[shares.argmax(1)] * weights[number] / weights.sum()
            votes.append(csr_array(shares * (pairs[:, :1] < 0)))
        sparse = vstack(votes, format="csr")
        return cls(
            roots,
            np.concatenate(children),
            np.concatenate([tree.feature.clip(0) for tree in trees]),
            np.concatenate([tree.threshold for tree in trees]),
            sparse.data,
            sparse.indices,
            sparse.indptr,
            np.array(sparse.shape[1:]),
        )

    def scores(self, points: Matrix) -> Matrix:
        from scipy.sparse import csr_array

        points, rows = points.astype(np.float32), np.arange(len(points))[:, None]
        nodes = np.tile(self.roots, (len(points), 1))
        while (self.children[nodes, 0] != nodes).any():
            right = points[rows, self.features[nodes]] > self.thresholds[nodes]
            nodes = self.children[nodes, right.astype(int)]
        shape = len(self.children), self.classes[0]
        votes = csr_array((self.votes, self.vote_classes, self.vote_starts), shape)
        return np.asarray(sum(votes[leaves] for leaves in nodes.T).toarray())  # type: ignore[union-attr]


class DecisionTree(Trees):
    space: ClassVar[Space] = {
        "preprocess": ["lda", "pca"],
        "criterion": ["gini", "entropy"],
        "min_samples_leaf": Range(1, 2, 16),
    }

    @classmethod
    def fit(cls, examples: Examples, params: Params) -> Self:
        from sklearn.tree import DecisionTreeClassifier

        model = DecisionTreeClassifier(random_state=0, **_own(params))
        return cls._gather([model.fit(examples.embeddings, examples.labels)])


class RandomForest(Trees):
    space: ClassVar[Space] = {
        "preprocess": ["lda", "pca"],
        "n_estimators": [200],
        "min_samples_leaf": Range(1, 1, 9),
    }

    @classmethod
    def fit(cls, examples: Examples, params: Params) -> Self:
        from sklearn.ensemble import RandomForestClassifier

        model = RandomForestClassifier(random_state=0, n_jobs=cores(), **_own(params))
        return cls._gather(model.fit(examples.embeddings, examples.labels).estimators_)


class AdaBoost(Trees):
    space: ClassVar[Space] = {
        "preprocess": ["lda", "pca"],
        "n_estimators": [100],
        "max_depth": Range(4, 12, 25),
        "learning_rate": Range(0.25, 1.0, 1.5),
    }

    @classmethod
    def fit(cls, examples: Examples, params: Params) -> Self:
        from sklearn.ensemble import AdaBoostClassifier
        from sklearn.tree import DecisionTreeClassifier

        own = _own(params)
        # A tree that makes no mistake would end the boosting at once.
        weak = {"max_depth": own.pop("max_depth"), "max_features": "sqrt", "min_samples_leaf": 2}
        model = AdaBoostClassifier(DecisionTreeClassifier(**weak), random_state=0, **own)
        model.fit(examples.embeddings, examples.labels)
        return cls._gather(model.estimators_, model.estimator_weights_)


def _own(params: Params) -> Params:
    return {name: value for name, value in params.items() if name != "preprocess"}
