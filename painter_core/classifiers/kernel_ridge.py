"""RBF kernel ridge regression on one-hot labels. Past a cap it uses Nyström landmarks."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from painter_core.classifiers.contract import Classifier, Examples, Indices, Matrix, Points
from painter_core.classifiers.geometry import (
    BLOCK,
    as_distances,
    rbf,
    shared_products,
    spread,
    spread_over_classes,
)
from painter_core.classifiers.grid import Grid
from painter_core.classifiers.spaces import Params, Range, Space
from painter_core.errors import UsageError

MAX_EXACT = 12_288
LANDMARKS = 8192


@dataclass(frozen=True)
class KernelRidge(Classifier):
    landmarks: NDArray[np.int16] | NDArray[np.uint8]
    step: Matrix
    """These two are a `Grid`."""
    gamma: Matrix
    weights: Matrix

    space: ClassVar[Space] = {
        "preprocess": ["scale"],
        "gamma": Range(0.2, 0.5, 2.0),
        "ridge": Range(3e-3, 0.01, 0.3),
    }
    takes_lazy_points: ClassVar[bool] = True
    count_exponent: ClassVar[float] = 0.25

    @classmethod
    def fit(cls, examples: Examples, params: Params) -> Self:
        exact = len(examples) <= MAX_EXACT
        rows = spread_over_classes(examples.labels, MAX_EXACT if exact else LANDMARKS)
        chosen = examples.embeddings[rows]
        grid = Grid.of(chosen)
        gamma = params["gamma"] / spread(chosen) * grid.step**2
        system = rbf(grid.distances(chosen), gamma)
        del chosen
        if exact:
            weights = _solve_exact(examples, system, params["ridge"])
        else:
            penalty = system.astype(np.float64) * params["ridge"]
            weights = _solve_nystrom(examples, grid, gamma, penalty)
        return cls(grid.landmarks, np.array([grid.step]), np.array([gamma]), weights)

    def scores(self, points: Matrix) -> Matrix:
        kernel = rbf(self._grid.distances(points), float(self.gamma[0]))
        return np.asarray(kernel.astype(np.float64) @ self.weights)

    @cached_property
    def _grid(self) -> Grid:
        return Grid(self.landmarks, self.step[0])

    @classmethod
    def trial(
        cls, examples: Examples, params: Params, points: Points, learn: Indices, held: Indices
    ) -> Matrix:
        gamma = params["gamma"] / spread(examples.embeddings)
        system, kernel = (
            rbf(as_distances(*shared_products(points, rows, learn)), gamma)
            for rows in (learn, held)
        )
        return kernel @ _solve_exact(examples, system, params["ridge"])

    @classmethod
    def without_each(
        cls, examples: Examples, params: Params, points: Points, groupings: list[Indices]
    ) -> list[Matrix]:
        """A group's residuals solve its own block of the system's inverse against its weights."""
        from scipy.linalg import cho_solve, lapack

        rows, targets = np.arange(len(examples)), _one_hot(examples.labels, examples.classes)
        gamma = params["gamma"] / spread(points.values)
        system = rbf(as_distances(*shared_products(points, rows, rows)), gamma)
        factor = _factor(system, params["ridge"] / _counts(examples))
        weights = cho_solve((factor, True), targets, check_finite=False)
        inverse = lapack.spotri(factor, lower=True, overwrite_c=True)[0].T
        found = [targets.copy() for _ in groupings]
        for scores, groups in zip(found, groupings, strict=True):
            for group in np.unique(groups):
                own = np.flatnonzero(groups == group)
                scores[own] -= _solve(inverse[np.ix_(own, own)], 0, weights[own])
        return found


def _one_hot(labels: Indices, classes: int) -> Matrix:
    return np.asarray(labels[:, None] == np.arange(classes), np.float32)


def _counts(examples: Examples) -> Matrix:
    return np.ones(len(examples)) if examples.weights is None else examples.weights


def _solve_exact(examples: Examples, system: Matrix, ridge: float) -> Matrix:
    return _solve(system, ridge / _counts(examples), _one_hot(examples.labels, examples.classes))


def _solve(system: Matrix, ridge: float | Matrix, targets: Matrix) -> Matrix:
    from scipy.linalg import cho_solve

    return np.asarray(cho_solve((_factor(system, ridge), True), targets, check_finite=False))


def _factor(system: Matrix, ridge: float | Matrix) -> Matrix:
    """The lower Cholesky factor. Overwrites `system`, and reads only its upper triangle."""
    from scipy.linalg import cho_factor

    system[np.diag_indices_from(system)] += ridge
    try:
        return np.asarray(cho_factor(system.T, True, overwrite_a=True, check_finite=False)[0])
    except np.linalg.LinAlgError:
        raise UsageError("The ridge is too small for these works.", "Try 0.003 or more.") from None


def _solve_nystrom(examples: Examples, grid: Grid, gamma: float, penalty: Matrix) -> Matrix:
    """Solves (KᵀK + penalty) w = KᵀY, with K and Y weighted and built a block at a time."""
    from scipy.linalg.blas import dsyrk
    from scipy.sparse import csr_array

    system, targets = penalty, np.zeros((examples.classes, len(penalty)))
    roots = np.sqrt(_counts(examples))[:, None]
    for start in range(0, len(examples), BLOCK):
        rows = slice(start, start + BLOCK)
        kernel = rbf(grid.distances(examples.embeddings[rows]).astype(np.float64), gamma)
        kernel *= roots[rows]
        dsyrk(1.0, kernel.T, beta=1.0, c=system.T, lower=True, overwrite_c=True)
        wanted = _one_hot(examples.labels[rows], examples.classes) * roots[rows]
        targets += csr_array(wanted).T @ kernel
    return _solve(system, 1e-11 * np.trace(system) / len(system), targets.T)
