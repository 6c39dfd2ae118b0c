"""What every classifier offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from painter_core.classifiers.lazy import lazy, stacked
from painter_core.classifiers.spaces import Params, Space

Matrix = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Arrays = dict[str, NDArray[Any]]

_VIEW_WEIGHT = 0.03  # more would cost accuracy on clean scans, and gain little on others


@dataclass(frozen=True)
class Examples:
    embeddings: Matrix
    labels: Indices
    paintings: Indices
    """Copies of one painting share a number, and so share a fold."""
    classes: int
    fair: NDArray[np.bool_]
    """The rows that may be held out: those that a fine-tuned network did not learn from."""
    head: Matrix | None = None
    """The fine-tuned network's last layer: a row of weights and then the bias, for each class."""
    weights: Matrix | None = None
    """How much each row counts, if not all alike. Only kernel ridge heeds it."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Indices) -> "Examples":
        return replace(self.take_lazily(rows), embeddings=self.embeddings[rows])

    def take_lazily(self, rows: Indices) -> "Examples":
        columns = {key: getattr(self, key) for key in ("labels", "paintings", "fair", "weights")}
        taken = {key: column[rows] for key, column in columns.items() if column is not None}
        embeddings = lazy(len(rows), lambda some: self.embeddings[rows[some]])
        return replace(self, embeddings=embeddings, **taken)

    def with_views(self, views: list[Matrix]) -> "Examples":
        """These rows, and then each rescanned view of them, lazily."""
        repeated = self.take_lazily(np.tile(np.arange(len(self)), 1 + len(views)))
        weights = np.where(np.arange(len(repeated)) < len(self), 1, _VIEW_WEIGHT)
        return replace(repeated, embeddings=stacked([self.embeddings, *views]), weights=weights)

    def compacted(self) -> tuple["Examples", Indices]:
        """Renumbered without the classes that have no row; and the old number of each class."""
        present, labels = np.unique(self.labels, return_inverse=True)
        head = None if self.head is None else self.head[present]
        return replace(self, labels=labels, classes=len(present), head=head), present


@dataclass(frozen=True)
class Points:
    """Preprocessed embeddings, with what trials on them can share."""

    values: Matrix

    @cached_property
    def products(self) -> Matrix:
        return self.values @ self.values.T


@dataclass(frozen=True)
class Classifier(ABC):
    """Its fields are arrays, and are all that is saved of it: never a pickle."""

    space: ClassVar[Space]
    """The parameters to search, among them `preprocess`. Each starts at its first guess."""
    takes_lazy_points: ClassVar[bool] = False
    """Whether `fit` only ever indexes its points' rows, and so needs no copy of them all."""
    count_exponent: ClassVar[float] = 0
    """A model ranks by score / work_count ** this, to offset a bias toward large classes."""

    @classmethod
    @abstractmethod
    def fit(cls, examples: Examples, params: Params) -> Self:
        """`examples` are preprocessed, and have a row of every class."""

    @abstractmethod
    def scores(self, points: Matrix) -> Matrix:
        """A row for each point and a column for each class; higher is likelier."""

    @classmethod
    def trial(
        cls, examples: Examples, params: Params, points: Points, learn: Indices, held: Indices
    ) -> Matrix:
        """Fit on `examples`, which are the rows `learn` of `points`, and score the rows `held`."""
        return cls.fit(examples, params).scores(points.values[held])

    @classmethod
    def without_each(
        cls, examples: Examples, params: Params, points: Points, groupings: list[Indices]
    ) -> list[Matrix] | None:
        """For each grouping, every row's scores from a fit that leaves out just that row's group.

        None if that would take a fit for each group.
        """
        return None

    @classmethod
    def relevant(cls, params: Params) -> Params:
        """Without the parameters that others make pointless, so that a grid repeats no fit."""
        return params


def arrays_of(instance: Any) -> Arrays:
    return {f.name: np.ascontiguousarray(getattr(instance, f.name)) for f in fields(instance)}
