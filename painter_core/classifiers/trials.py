"""One try of a search."""

from pydantic import BaseModel

from painter_core.classifiers.spaces import Params


class Trial(BaseModel, frozen=True):
    params: Params
    costs: list[float]
    """After each fold, the cost on the folds so far. Lower is better."""
    accuracy: float
    pruned: bool
    seconds: float
