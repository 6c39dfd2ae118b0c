"""k nearest neighbours, each voting with the inverse of its distance."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from painter_core.classifiers.contract import Classifier, Examples, Indices, Matrix, Points
from painter_core.classifiers.geometry import as_distances, shared_products, squared_distances
from painter_core.classifiers.spaces import Params, Range, Space


@dataclass(frozen=True)
class NearestNeighbours(Classifier):
    points: Matrix
    labels: Indices
    k: Indices

    space: ClassVar[Space] = {"preprocess": ["lda", "whiten", "scale"], "k": Range(1, 15, 49)}

    @classmethod
    def fit(cls, examples: Examples, params: Params) -> Self:
        return cls(
            examples.embeddings, examples.labels, np.array([min(params["k"], len(examples))])
        )

    def scores(self, points: Matrix) -> Matrix:
        return self._vote(squared_distances(points, self.points.astype(points.dtype)))

    @classmethod
    def trial(
        cls, examples: Examples, params: Params, points: Points, learn: Indices, held: Indices
    ) -> Matrix:
        return cls.fit(examples, params)._vote(as_distances(*shared_products(points, held, learn)))

    def _vote(self, distances: Matrix) -> Matrix:
        nearest = np.argpartition(distances, self.k[0] - 1, axis=1)[:, : self.k[0]]
        weights = 1 / np.sqrt(np.take_along_axis(distances, nearest, 1) + 1e-9)
        votes = np.zeros((len(distances), self.labels.max() + 1))
        np.add.at(votes, (np.arange(len(votes))[:, None], self.labels[nearest]), weights)
        return np.asarray(votes / votes.sum(1, keepdims=True))
