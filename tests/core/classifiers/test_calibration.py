import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from painter_core.classifiers.calibration import compute_calibrated_log_loss
from painter_core.classifiers.contract import Examples
from painter_core.classifiers.validation import assign_folds


@pytest.mark.parametrize("temperature", [0.2, 1.5])
def test_calibrated_log_loss_is_that_of_the_generating_temperature(temperature):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 6))
    labels = (scores / temperature + rng.gumbel(size=scores.shape)).argmax(1)
    expected = -log_softmax(scores / temperature, axis=1)[np.arange(5000), labels].mean()
    assert compute_calibrated_log_loss(scores, labels) == pytest.approx(expected, abs=0.01)


@given(st.lists(st.integers(0, 40), min_size=1), st.integers(0, 9))
def test_copies_share_a_fold_and_each_class_is_dealt_evenly(numbers, seed):
    paintings = np.array(numbers)
    folds = assign_folds(
        Examples(np.zeros((len(numbers), 1)), paintings % 3, paintings, 3, paintings >= 0), 5, seed
    )
    placed = set(zip(paintings, folds, strict=True))
    assert len(placed) == len(set(numbers))
    for label in range(3):
        assert np.ptp(np.bincount([f for p, f in placed if p % 3 == label], minlength=5)) <= 1
