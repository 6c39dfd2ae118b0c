"""Gradient-boosted trees, in XGBoost's own stable model format."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import xgboost
from numpy.typing import NDArray

from painter_core.classifiers.contract import Classifier, Examples, Matrix
from painter_core.classifiers.spaces import Params, Range, Space
from painter_core.parallel import cores


@dataclass(frozen=True)
class XgBoost(Classifier):
    model: NDArray[np.uint8]

    space: ClassVar[Space] = {
        "preprocess": ["lda", "pca"],
        "rounds": [100],
        "max_depth": Range(2, 3, 8),
        "eta": Range(0.05, 0.15, 0.45),
        "colsample_bynode": Range(0.05, 0.1, 0.8),
    }

    @classmethod
    def fit(cls, examples: Examples, params: Params) -> Self:
        settings = {name: params[name] for name in ("max_depth", "eta", "colsample_bynode")}
        settings |= {"objective": "multi:softprob", "num_class": examples.classes}
        settings |= {"max_bin": 64, "subsample": 0.7, "min_child_weight": 0.1, "nthread": cores()}
        data = xgboost.DMatrix(examples.embeddings, examples.labels)
        booster = xgboost.train(settings, data, params["rounds"])
        return cls(np.frombuffer(booster.save_raw("ubj"), np.uint8))

    def scores(self, points: Matrix) -> Matrix:
        margins = self._booster.inplace_predict(points.astype(np.float32), predict_type="margin")
        return np.asarray(margins, np.float64)

    @cached_property
    def _booster(self) -> xgboost.Booster:
        return xgboost.Booster(model_file=bytearray(self.model.tobytes()))
