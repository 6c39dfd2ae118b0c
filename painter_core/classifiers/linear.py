"""Linear classifiers: logistic regression, and a fine-tuned network's own last layer."""

import warnings
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from painter_core.classifiers.contract import Classifier, Examples, Matrix
from painter_core.classifiers.geometry import spread
from painter_core.classifiers.spaces import Params, Range, Space
from painter_core.errors import UsageError


@dataclass(frozen=True)
class Linear(Classifier):
    weights: Matrix
    """A row for each class, with its bias last."""

    def scores(self, points: Matrix) -> Matrix:
        logits = points @ self.weights[:, :-1].T + self.weights[:, -1]
        return np.asarray(logits - logits.mean(1, keepdims=True))


class Logistic(Linear):
    space: ClassVar[Space] = {
        "preprocess": ["whiten", "scale", "pca"],
        "C": Range(10.0, 300.0, 1e4),
    }

    @classmethod
    def fit(cls, examples: Examples, params: Params) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        model = LogisticRegression(C=params["C"] / spread(examples.embeddings), max_iter=150)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(examples.embeddings, examples.labels)
        weights = np.column_stack([model.coef_, model.intercept_])
        return cls(np.vstack([0 * weights, weights]) if examples.classes == 2 else weights)


class LastLayer(Linear):
    space: ClassVar[Space] = {"preprocess": ["none"]}

    @classmethod
    def fit(cls, examples: Examples, params: Params) -> Self:
        if examples.head is None or params["preprocess"] != "none":
            raise UsageError(
                "last-layer needs a network fine-tuned on these labels, and no preprocessing.",
                "Use a recipe with [fine_tuning], or another classifier.",
            )
        return cls(examples.head)
