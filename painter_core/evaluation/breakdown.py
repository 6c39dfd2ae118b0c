"""Where a classifier is right and wrong: by label, by pair of labels, by the number of labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from painter_core.classifiers.contract import Indices, Matrix
from painter_core.evaluation.metrics import confidence_interval


class Share(NamedTuple):
    name: str
    works: int
    accuracy: float

    @property
    def interval(self) -> tuple[float, float]:
        return confidence_interval(self.accuracy, self.works)


@dataclass(frozen=True)
class Breakdown:
    names: Sequence[str]
    truth: Indices
    guesses: Indices
    ranks: Indices
    """How many labels scored above the true one."""

    @classmethod
    def of(cls, scores: Matrix, truth: Indices, names: Sequence[str]) -> "Breakdown":
        own = scores[np.arange(len(truth)), truth][:, None]
        earlier = np.arange(len(names)) < truth[:, None]  # ties go to the earlier label
        ranks = ((scores > own) | ((scores == own) & earlier)).sum(1)
        return cls(names, truth, scores.argmax(1), ranks)

    @property
    def overall(self) -> Share:
        return Share("all", len(self.truth), float((self.ranks == 0).mean()))

    @cached_property
    def by_label(self) -> list[Share]:
        """Best first."""
        works, right = np.bincount(self.truth), np.bincount(self.truth, self.ranks == 0)
        shares = (
            Share(self.names[n], int(works[n]), right[n] / works[n])
            for n in works.nonzero()[0].tolist()
        )
        return sorted(shares, key=lambda share: (-share.accuracy, -share.works, share.name))

    def most_confused(self, most: int = 10) -> list[tuple[str, str, int]]:
        wrong = self.ranks > 0
        pairs = Counter(zip(self.truth[wrong].tolist(), self.guesses[wrong].tolist(), strict=True))
        return [(self.names[a], self.names[b], count) for (a, b), count in pairs.most_common(most)]

    def confusion(self, most: int = 80) -> tuple[list[str], Indices]:
        """Counts by true label and guess, for the labels with the most works."""
        works = np.bincount(self.truth, minlength=len(self.names))
        shown = np.sort(np.argsort(-works, kind="stable")[:most])
        kept = np.isin(self.truth, shown) & np.isin(self.guesses, shown)
        counts = np.zeros((len(shown), len(shown)), np.intp)
        cells = (np.searchsorted(shown, labels[kept]) for labels in (self.truth, self.guesses))
        np.add.at(counts, tuple(cells), 1)
        return [self.names[n] for n in shown], counts

    def among(self, labels: int) -> float:
        """The expected accuracy when the choice is among the true label and random others."""
        from scipy.stats import hypergeom

        rivals, counts = np.unique(self.ranks, return_counts=True)
        return float(
            np.average(hypergeom.pmf(0, len(self.names) - 1, rivals, labels - 1), weights=counts)
        )
