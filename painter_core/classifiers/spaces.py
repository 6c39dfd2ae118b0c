"""The parameters that a search may try."""

import math
from typing import Any, NamedTuple

Params = dict[str, Any]


class Range(NamedTuple):
    """Searched on a logarithmic scale. Whole bounds make it a range of whole numbers."""

    low: float
    first: float
    high: float

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def around(self, centre: float | None, level: int) -> list[float]:
        """Three grid values: across the range at level 0, and then ever closer to `centre`."""
        step = (self.high / self.low) ** (0.5 ** (level + 1))
        middle = centre if level and centre else math.sqrt(self.low * self.high)
        values = (min(self.high, max(self.low, middle * step**n)) for n in (0, -1, 1))
        return list(dict.fromkeys(round(v) if self.whole else float(f"{v:.3g}") for v in values))


Space = dict[str, Range | list[Any]]
"""A list is a choice among its values."""


def first_guess(space: Space) -> Params:
    return {
        name: item.first if isinstance(item, Range) else item[0] for name, item in space.items()
    }


def allows(item: Range | list[Any], value: object) -> bool:
    """Whether a recipe may put `value` in the place of `item`: any positive number for a number."""
    if isinstance(item, list) and isinstance(item[0], str):
        return value in item
    whole = item.whole if isinstance(item, Range) else isinstance(item[0], int)
    return isinstance(value, int if whole else int | float) and value > 0
