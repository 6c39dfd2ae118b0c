"""Every classifier, by the name that recipes use. Each is imported only when it is needed."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from painter_core.classifiers.contract import Classifier

LAST_LAYER = "last-layer"
CLASSIFIERS = {
    "kernel-ridge": "kernel_ridge:KernelRidge",
    "svm": "svm:Svm",
    "logistic": "linear:Logistic",
    "naive-bayes": "naive_bayes:NaiveBayes",
    "knn": "knn:NearestNeighbours",
    "decision-tree": "trees:DecisionTree",
    "random-forest": "trees:RandomForest",
    "adaboost": "trees:AdaBoost",
    "xgboost": "xgboost:XgBoost",
    LAST_LAYER: "linear:LastLayer",
}


def classifier_named(name: str) -> "type[Classifier]":
    found: type[Classifier] = resolve_name(f"painter_core.classifiers.{CLASSIFIERS[name]}")
    return found
