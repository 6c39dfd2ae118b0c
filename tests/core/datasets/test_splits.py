from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from painter_core.datasets.selection import Selection
from painter_core.datasets.splits import SHARES, draw_splits
from painter_core.images.paintings import Paintings

catalogs = st.dictionaries(st.text(min_size=1), st.sampled_from("abc"), max_size=80)


@given(catalogs, catalogs)
def test_growth_moves_nothing_and_keeps_each_label_within_a_work_of_its_shares(first, more):
    before = draw_splits(first, {})
    labels = more | first
    after = draw_splits(labels, before)
    assert before.items() <= after.items()
    sizes = Counter((labels[painting], side) for painting, side in after.items())
    for label, total in Counter(labels.values()).items():
        assert sizes[label, "train"] >= 1
        assert abs(sizes[label, "test"] - SHARES["test"] * total) < 1
        assert abs(sizes[label, "val"] - SHARES["val"] * total) < 1


@pytest.mark.parametrize("work_count", [2, 3, 4, 7])
def test_labels_with_few_works_get_their_share_of_the_test_split(work_count):
    labels = {f"{label}-{n}": str(label) for label in range(1000) for n in range(work_count)}
    test_count = Counter(draw_splits(labels, {}).values())["test"]
    assert test_count / len(labels) == pytest.approx(SHARES["test"], abs=0.02)


@given(catalogs)
def test_the_order_of_the_catalog_does_not_matter(labels):
    assert draw_splits(labels, {}) == draw_splits(dict(reversed(labels.items())), {})


@given(st.lists(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from("abcdefgh"))))
def test_a_painting_is_named_by_the_least_of_its_connected_copies(pairs):
    paintings = Paintings(pairs)
    for image in "abcdefgh":
        group = {image}
        for _ in range(8):
            group |= {one for pair in pairs if group & set(pair) for one in pair}
        assert paintings.of(image) == min(group)


def test_labels_are_chosen_by_their_number_of_works():
    counts = {"b": 30, "a": 30, "c": 50, "d": 19}
    assert Selection().choose(counts) == {"a", "b", "c"}
    assert Selection(top_artists=2).choose(counts) == {"a", "c"}
