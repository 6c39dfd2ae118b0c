"""Cross-validation that keeps the copies of a painting together, and shares work among trials."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from painter_core.classifiers.contract import Classifier, Examples, Indices, Matrix, Points
from painter_core.classifiers.pipeline import Pipeline
from painter_core.classifiers.preprocessing import USES_LABELS, Preprocessing
from painter_core.classifiers.spaces import Params

SHARED_ROWS = 12_288
"""Up to this many rows, preprocessed points and their dot products are kept for all trials."""
_KEPT = 12
_ENOUGH = 10_000  # further folds would not move a temperature or a threshold


@dataclass(frozen=True)
class HeldOut:
    rows: Indices
    scores: Matrix
    labels: Indices

    @property
    def right(self) -> np.ndarray:
        return np.asarray(self.scores.argmax(1) == self.labels)

    def where(self, kept: np.ndarray) -> "HeldOut":
        return HeldOut(self.rows[kept], self.scores[kept], self.labels[kept])

    @classmethod
    def joined(cls, parts: "list[HeldOut]") -> "HeldOut":
        return cls(
            *(np.concatenate([getattr(p, f) for p in parts]) for f in ("rows", "scores", "labels"))
        )


def assign_folds(examples: Examples, folds: int, seed: int) -> Indices:
    """Each row's fold, or -1 if it is never held out. A class's paintings are dealt out in turn."""
    _, first, painting = np.unique(examples.paintings, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(first))
    dealt = shuffled[np.lexsort((examples.labels[first][shuffled], examples.fair[first][shuffled]))]
    return np.where(examples.fair, np.argsort(dealt)[painting] % folds, -1)


class Validation:
    def __init__(self, examples: Examples, folds: int, seed: int) -> None:
        self.examples, self.count, self.seed = examples, folds, seed
        self.folds = assign_folds(examples, folds, seed)
        self._points: dict[tuple[str, bytes], Points] = {}

    def each_fold(self, kind: type[Classifier], params: Params) -> Iterator[HeldOut]:
        return self._each(kind, params, self.folds)

    def predict_leave_group_out(
        self, kind: type[Classifier], params: Params, groupings: list[Indices]
    ) -> Iterator[tuple[HeldOut, Indices]]:
        """For each grouping, yield held-out scores and the groups that were left out together.

        That is one group at a time if the classifier has a closed form for it, as that is most
        like the final fit, and otherwise a fold of groups at a time.
        """
        examples, preprocess = self.examples, params["preprocess"]
        if len(examples) <= SHARED_ROWS and preprocess not in USES_LABELS:
            rows = np.flatnonzero(examples.fair)
            points = self._preprocessed(preprocess, rows)
            if all_scores := kind.without_each(examples, params, points, groupings):
                for scores, groups in zip(all_scores, groupings, strict=True):
                    yield HeldOut(rows, scores[rows], examples.labels[rows]), groups
                return
        for groups in groupings:
            if groups is examples.labels:  # a label's ineligible rows must be left out with it
                folds = groups % self.count
            else:
                folds = assign_folds(replace(examples, paintings=groups), self.count, self.seed)
            yield HeldOut.joined(list(self._each(kind, params, folds))), folds

    def _each(self, kind: type[Classifier], params: Params, folds: Indices) -> Iterator[HeldOut]:
        examples, done = self.examples, 0
        for fold in np.unique(folds[examples.fair]):
            if done < _ENOUGH:
                held = np.flatnonzero((folds == fold) & examples.fair)
                held = held[:: 1 + len(held) // (2 * _ENOUGH)]
                scores = self._scores(kind, params, np.flatnonzero(folds != fold), held)
                yield HeldOut(held, scores, examples.labels[held])
                done += len(held)

    def _scores(
        self, kind: type[Classifier], params: Params, learn: Indices, held: Indices
    ) -> Matrix:
        found: Matrix
        if np.ptp(self.examples.labels[learn]) == 0:  # the other labels are all in this fold
            present, found = self.examples.labels[learn[:1]], np.zeros((len(held), 1))
        elif len(self.examples) > SHARED_ROWS:
            examples, present = self.examples.take_lazily(learn).compacted()
            pipeline = Pipeline.fit(kind, examples, params)
            found = pipeline.scores(self.examples.embeddings[held])
        else:
            points = self._preprocessed(params["preprocess"], learn)
            examples, present = (
                replace(self.examples, embeddings=points.values).take(learn).compacted()
            )
            found = kind.trial(examples, params, points, learn, held)
        scores = np.repeat(found.min(1, keepdims=True) - 1e-6, self.examples.classes, axis=1)
        scores[:, present] = found
        return scores

    def _preprocessed(self, kind: str, learn: Indices) -> Points:
        """What does not look at labels is fitted once; what does, on each fold's own rows."""
        key = kind, learn.tobytes() if kind in USES_LABELS else b""
        if key not in self._points:
            examples = self.examples.take(learn) if key[1] else self.examples
            values = Preprocessing.fit(kind, examples).apply(self.examples.embeddings)
            self._points = dict(list(self._points.items())[1 - _KEPT :]) | {key: Points(values)}
        return self._points[key]
