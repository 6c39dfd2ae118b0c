"""Preprocessing and a classifier, fitted and saved together."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import safetensors.numpy

from painter_core.classifiers.contract import Classifier, Examples, Matrix, arrays_of
from painter_core.classifiers.geometry import BLOCK
from painter_core.classifiers.lazy import lazy
from painter_core.classifiers.preprocessing import Preprocessing
from painter_core.classifiers.spaces import Params


@dataclass(frozen=True)
class Pipeline:
    preprocessing: Preprocessing
    classifier: Classifier

    @classmethod
    def fit(cls, kind: type[Classifier], examples: Examples, params: Params) -> Self:
        preprocessing, raw = Preprocessing.fit(params["preprocess"], examples), examples.embeddings
        if kind.takes_lazy_points:
            points = lazy(len(raw), lambda rows: preprocessing.apply(raw[rows]))
        else:
            points = preprocessing.apply(raw)
        return cls(preprocessing, kind.fit(replace(examples, embeddings=points), params))

    def scores(self, embeddings: Matrix) -> Matrix:
        # Float64, so that rounding does not make a row's scores depend on the size of its batch.
        blocks = np.array_split(embeddings, 1 + len(embeddings) // BLOCK)
        points = (self.preprocessing.apply(block, np.float64) for block in blocks)
        return np.concatenate([self.classifier.scores(block) for block in points])

    def to_bytes(self) -> bytes:
        parts = {"preprocessing": self.preprocessing, "classifier": self.classifier}
        return safetensors.numpy.save(
            {f"{part}.{k}": v for part in parts for k, v in arrays_of(parts[part]).items()}
        )

    @classmethod
    def from_bytes(cls, kind: type[Classifier], data: bytes) -> Self:
        arrays = safetensors.numpy.load(data)
        preprocessing, classifier = (
            {key.removeprefix(part): array for key, array in arrays.items() if key.startswith(part)}
            for part in ("preprocessing.", "classifier.")
        )
        return cls(Preprocessing(**preprocessing), kind(**classifier))
