import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from painter_core.demo.paintings import paint
from painter_core.images.loader import decode, reduce_image
from painter_core.images.rescans import rescan
from tests.support.studio import PAINTERS, encoded

ORIGINAL = paint(PAINTERS[2], 0)


@given(st.integers(1, 900), st.integers(1, 900), st.integers(1, 8))
def test_any_image_has_views_that_repeat_and_differ_from_each_other(width, height, view):
    reduced = reduce_image(io.BytesIO(encoded(ORIGINAL.resize((width, height)))), 10**6)
    rescanned = rescan(reduced, view)
    assert rescanned == rescan(reduced, view) != rescan(reduced, view + 1)
    assert np.asarray(decode(rescanned)).shape[2] == 3
