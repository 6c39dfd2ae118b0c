from dataclasses import replace

import numpy as np
import pytest

from painter_core.open_set.reference_index import ReferenceIndex
from tests.support.clusters import clusters


def test_remoteness_is_even_for_like_works_and_full_for_unlike_ones_and_decoys():
    like = clusters(each=100, seed=1).embeddings
    references = ReferenceIndex.fit(clusters(each=100), like[:0], like[:1])

    def remoteness(embeddings):
        return references.remoteness(embeddings, references.distances(embeddings).min(1))

    assert remoteness(like).mean() == pytest.approx(0.5, abs=0.06)
    assert remoteness(like + 10).min() == remoteness(like)[0] == 1


def test_new_works_are_no_more_remote_than_those_that_the_axes_came_from():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(1500, 2000)) / np.arange(1, 1501)[:, None] ** 0.45
    series = 0.6 * rng.normal(size=(200, 1500))[rng.integers(200, size=1400)]
    learned, new = np.split((series + rng.normal(size=series.shape)) @ mixing, 2)
    works = replace(clusters(each=140), embeddings=learned)
    references = ReferenceIndex.fit(works, new[:0], new[:1] + 9)
    nearest = references.distances(new).min(1)
    assert references.remoteness(new, nearest).mean() == pytest.approx(0.5, abs=0.06)
