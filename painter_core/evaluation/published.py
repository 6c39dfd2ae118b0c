"""Figures from Lyberatos et al. (arXiv 2304.14773). They were measured on other data."""

from typing import NamedTuple


class Published(NamedTuple):
    work: str
    method: str
    artists: int
    accuracy: float


TABLE_2 = [
    Published("Saleh et al., 2015", "Feature fusion and SVM", 23, 0.63),
    Published("Cetinic et al., 2018", "CaffeNet", 23, 0.82),
    Published("Zhao et al., 2021", "EfficientNet", 23, 0.92),
    Published("Nevo et al., 2022", "Dual-stream EfficientNet", 23, 0.94),
    Published("Lyberatos et al., 2023", "RegNetY-1.6GF and SVM", 23, 0.85),
]
OWN_SETS = [
    Published("Lyberatos et al., 2023", "RegNetY-800MF and SVM, Medium set", 20, 0.85),
    Published("Lyberatos et al., 2023", "RegNetY-1.6GF and SVM, Large set", 62, 0.84),
]
TABLE_1: dict[str, tuple[float | None, float | None]] = {
    "last-layer": (None, 0.79),
    "decision-tree": (0.63, None),
    "random-forest": (None, 0.69),
    "adaboost": (0.79, None),
    "naive-bayes": (0.82, None),
    "logistic": (0.84, None),
    "knn": (0.84, 0.72),
    "xgboost": (None, 0.75),
    "svm": (0.85, 0.84),
}
"""Each classifier's accuracy on the Medium and the Large set."""
