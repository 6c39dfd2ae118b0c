"""Assigning each near-duplicate group to the train, val or test split."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from painter_core.identity import sha256

Split = Literal["train", "val", "test"]
SHARES: dict[Split, float] = {"train": 0.6, "val": 0.2, "test": 0.2}

_TEST_PERIOD = round(1 / SHARES["test"])
_VAL_PERIOD = round((1 - SHARES["test"]) / SHARES["val"])


def most_guarded(sides: Iterable[Split]) -> Split:
    """Where copies disagree, test wins over val and val over train."""
    return max(sides, key=list(SHARES).index)


def draw_splits(labels: Mapping[str, str], settled: Mapping[str, Split]) -> dict[str, Split]:
    """Return a split for each group in `labels`. The groups in `settled` keep theirs."""
    splits = {group: settled[group] for group in labels if group in settled}
    counts: dict[str, Counter[Split]] = defaultdict(Counter)
    for group, split in splits.items():
        counts[labels[group]][split] += 1
    for group in sorted(labels.keys() - splits.keys(), key=lambda name: sha256(name.encode())):
        splits[group] = _choose_next_split(labels[group], counts[labels[group]])
        counts[labels[group]][splits[group]] += 1
    return splits


def _choose_next_split(label: str, counts: Counter[Split]) -> Split:
    """Systematic sampling with a pseudo-random offset for each label.

    A label's first work is always `train`, so that the label is learned. The offset gives labels
    with two to four works their share of the test split, which rounding down would deny them.
    """
    if not counts["train"]:
        return "train"
    offset = int(sha256(label.encode())[:8], 16)
    if (counts.total() + 1 + offset % _TEST_PERIOD) // _TEST_PERIOD > counts["test"]:
        return "test"
    learned_count = counts["train"] + counts["val"] + 1
    is_val_due = (learned_count + offset % _VAL_PERIOD) // _VAL_PERIOD > counts["val"]
    return "val" if is_val_due else "train"
