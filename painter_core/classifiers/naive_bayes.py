"""Gaussian naive Bayes."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from painter_core.classifiers.contract import Classifier, Examples, Matrix
from painter_core.classifiers.spaces import Params, Range, Space


@dataclass(frozen=True)
class NaiveBayes(Classifier):
    means: Matrix
    variances: Matrix
    priors: Matrix

    space: ClassVar[Space] = {
        "preprocess": ["lda", "whiten", "pca", "scale"],
        "smoothing": Range(1e-4, 0.1, 1.0),
    }

    @classmethod
    def fit(cls, examples: Examples, params: Params) -> Self:
        from sklearn.naive_bayes import GaussianNB

        model = GaussianNB(var_smoothing=params["smoothing"]).fit(
            examples.embeddings, examples.labels
        )
        return cls(model.theta_, model.var_ + 1e-12, model.class_prior_)

    def scores(self, points: Matrix) -> Matrix:
        means, precisions = self.means.astype(float), 1 / self.variances.astype(float)
        squares = points**2 @ precisions.T - 2 * points @ (means * precisions).T
        logs = (
            np.log(self.priors)
            - (squares + (means**2 * precisions - np.log(precisions)).sum(1)) / 2
        )
        return np.asarray(logs - logs.mean(1, keepdims=True))
