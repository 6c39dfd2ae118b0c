import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from painter_core.open_set.known_share import KnownShareEstimator


def draw_log_ratios(known_count, unknown_count, distant_count=0, seed=0):
    """N(2, 4) against N(-2, 4) has the log likelihood ratio x. Distant ones are N(-8, 4)."""
    means = np.repeat([2, -2, -8], [known_count, unknown_count, distant_count])
    return np.random.default_rng(seed).normal(means, 2)


def estimate_share(estimator, log_ratios):
    """Equal ratios stand for images of one painting."""
    return estimator.estimate(log_ratios, np.unique(log_ratios, return_inverse=True)[1])


@pytest.fixture(scope="module")
def estimator():
    log_ratios = draw_log_ratios(5000, 5000, seed=1)
    return KnownShareEstimator.fit(log_ratios, np.arange(10_000) < 5000, np.ones(10_000), 0.3)


@pytest.mark.parametrize(
    "counts", [(0, 2000, 0), (200, 1800, 0), (200, 400, 1400), (1200, 800, 0), (2000, 0, 0)]
)
def test_estimate_recovers_the_share_even_among_distant_unknowns(estimator, counts):
    assert estimate_share(estimator, draw_log_ratios(*counts)) == pytest.approx(
        counts[0] / 2000, abs=0.03
    )


@given(st.floats(-50, 50), st.integers(1, 20))
def test_images_of_one_painting_do_not_move_their_own_prior(estimator, log_ratio, count):
    assert estimate_share(estimator, np.full(count, log_ratio)) == pytest.approx(0.3, abs=0.001)


@given(st.lists(st.floats(-1e3, 1e3) | st.just(-np.inf), max_size=30))
def test_estimate_is_a_share_and_ignores_order(estimator, log_ratios):
    estimate = estimate_share(estimator, np.array(log_ratios))
    assert 0 <= estimate <= 1
    assert estimate_share(estimator, np.array(log_ratios[::-1])) == estimate
