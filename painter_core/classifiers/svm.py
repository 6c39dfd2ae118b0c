"""A support vector machine on a precomputed kernel, so that trials share their dot products."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from painter_core.classifiers.contract import Classifier, Examples, Indices, Matrix, Points
from painter_core.classifiers.geometry import as_distances, lengths, rbf, shared_products, spread
from painter_core.classifiers.spaces import Params, Range, Space
from painter_core.errors import UsageError

KERNELS = ("rbf", "linear", "poly")
_MOST_WORKS, _MOST_CLASSES = 30_000, 250


@dataclass(frozen=True)
class Svm(Classifier):
    kernel: Indices
    gamma: Matrix
    vectors: Matrix
    counts: Indices
    """How many of the support vectors belong to each class."""
    coefficients: Matrix
    intercepts: Matrix

    space: ClassVar[Space] = {
        "preprocess": ["whiten", "scale"],
        "kernel": list(KERNELS),
        "C": Range(1.0, 10.0, 100.0),
        "gamma": Range(0.1, 0.5, 2.5),
    }

    @classmethod
    def relevant(cls, params: Params) -> Params:
        return params | {"gamma": 1.0} if params["kernel"] == "linear" else params

    @classmethod
    def fit(cls, examples: Examples, params: Params) -> Self:
        if len(examples) > _MOST_WORKS or examples.classes > _MOST_CLASSES:
            raise UsageError(
                f"An SVM takes at most {_MOST_WORKS:,} works and {_MOST_CLASSES} labels.",
                "Use --top-artists, or --set classifier.name=kernel-ridge.",
            )
        points = examples.embeddings
        machine, support = cls._solve(examples, params, points @ points.T, *[lengths(points)] * 2)
        return replace(machine, vectors=points[support])

    def scores(self, points: Matrix) -> Matrix:
        return self._scores(points @ self._vectors.T, lengths(points), lengths(self._vectors))

    @cached_property
    def _vectors(self) -> Matrix:
        return self.vectors.astype(np.float64)

    @classmethod
    def trial(
        cls, examples: Examples, params: Params, points: Points, learn: Indices, held: Indices
    ) -> Matrix:
        machine, support = cls._solve(examples, params, *shared_products(points, learn, learn))
        return machine._scores(*shared_products(points, held, learn[support]))

    @classmethod
    def _solve(cls, examples: Examples, params: Params, *products: Matrix) -> tuple[Self, Indices]:
        from sklearn.svm import SVC

        kernel, gamma = (
            KERNELS.index(params["kernel"]),
            params["gamma"] / spread(examples.embeddings),
        )
        svc = SVC(C=params["C"], kernel="precomputed")
        svc.fit(_kernel(kernel, gamma, *products), examples.labels)
        sign = -1 if examples.classes == 2 else 1  # scikit-learn turns a lone pair round
        solution = svc.n_support_, sign * svc.dual_coef_, sign * svc.intercept_
        return cls(np.array([kernel]), np.array([gamma]), np.zeros(0), *solution), svc.support_

    def _scores(self, *products: Matrix) -> Matrix:
        """A class's margin against its closest rival, with the winner of the pairs' vote on top."""
        kernel, classes = _kernel(self.kernel[0], self.gamma[0], *products), len(self.counts)
        ends = np.cumsum(self.counts)
        own = (slice(end - count, end) for end, count in zip(ends, self.counts, strict=True))
        shares = np.stack([kernel[:, mine] @ self.coefficients[:, mine].T for mine in own], axis=1)
        first, second = np.triu_indices(classes, 1)
        decisions = shares[:, first, second - 1] + shares[:, second, first] + self.intercepts
        margins = np.full((len(kernel), classes, classes), np.inf, np.float32)
        margins[:, first, second], margins[:, second, first] = decisions, -decisions
        scores: Matrix = margins.min(2).astype(np.float64)
        scores[np.arange(len(kernel)), (margins > 0).sum(2).argmax(1)] = scores.max(1) + 1e-6
        return scores


def _kernel(kind: int, gamma: float, products: Matrix, rows: Matrix, columns: Matrix) -> Matrix:
    if KERNELS[kind] == "rbf":
        return rbf(as_distances(products, rows, columns), gamma)
    products *= gamma
    if KERNELS[kind] == "poly":
        products += 1
        products *= np.square(products)
    return products
