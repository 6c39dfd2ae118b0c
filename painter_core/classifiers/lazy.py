"""Matrices whose rows are made when they are asked for.

A large catalog's embeddings take gigabytes, so there is no room to copy them for each fold.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class _Lazy:
    shape: tuple[int, int]
    make: Callable[[NDArray[np.intp]], NDArray[Any]]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> NDArray[Any]:
        return self.make(np.arange(len(self))[rows])


def lazy(count: int, make: Callable[[NDArray[np.intp]], NDArray[Any]]) -> NDArray[Any]:
    """Of an array, it has only the length, the shape, and indexing by a slice or by row numbers."""
    return cast(NDArray[Any], _Lazy((count, make(np.arange(0)).shape[1]), make))


def stacked(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Matrices of one shape, each below the last."""
    count, width = parts[0].shape

    def make(rows: NDArray[np.intp]) -> NDArray[Any]:
        found = np.empty((len(rows), width), parts[0].dtype)
        for number, part in enumerate(parts):
            own = rows // count == number
            found[own] = part[rows[own] % count]
        return found

    return lazy(count * len(parts), make)
