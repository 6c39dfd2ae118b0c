import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from painter_core.demo.paintings import paint
from painter_core.images.grain import grain_of, limit_grain
from tests.support.studio import PAINTERS


@pytest.mark.parametrize("painter", PAINTERS)
def test_a_careless_resize_comes_out_nearer_to_a_careful_one(painter):
    large = paint(painter, 0).resize((900, 900))
    weave = np.random.default_rng(0).normal(0, 14, (900, 900, 1))
    canvas = Image.fromarray((np.asarray(large) + weave).clip(0, 255).astype(np.uint8))
    careful, careless = (
        np.asarray(canvas.resize((224, 224), how))
        for how in (Image.Resampling.BICUBIC, Image.Resampling.NEAREST)
    )
    limit = grain_of(careful)
    softened = limit_grain(careless, limit)
    assert limit_grain(careful, limit) is careful
    assert grain_of(softened) == pytest.approx(limit, rel=0.4)
    assert np.std(softened - careful.astype(int)) < 0.75 * np.std(careless - careful.astype(int))


# Fainter noise than this is lost in rounding to 8 bits, which has a grain of its own.
@given(st.integers(16, 300), st.integers(0, 255), st.floats(5, 200), st.floats(0.01, 3))
def test_softening_keeps_the_size_and_the_tone_and_adds_no_grain(side, tone, noise, limit):
    pixels = np.random.default_rng(0).normal(tone, noise, (side, side, 3)).clip(0, 255)
    pixels = pixels.astype(np.uint8)
    softened = limit_grain(pixels, limit)
    assert softened.shape == pixels.shape
    assert softened.mean() == pytest.approx(pixels.mean(), abs=2)
    assert grain_of(softened) <= grain_of(pixels) + 0.01
