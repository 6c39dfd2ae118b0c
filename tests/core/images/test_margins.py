import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from painter_core.embeddings.inputs import square
from painter_core.images.loader import decode, encode, reduced_copy
from painter_core.images.margins import without_margins
from painter_core.recipes.recipe import Backbone

PICTURE = Image.fromarray(np.random.default_rng(0).integers(70, 190, (20, 25, 3), np.uint8)).resize(
    (300, 240), Image.Resampling.BICUBIC
)


@given(st.tuples(*[st.integers(0, 36)] * 4), st.sampled_from(["white", "black", "#f5f0d8"]))
def test_a_mat_goes_with_at_most_one_line_of_the_picture(border, colour):
    found = without_margins(ImageOps.expand(PICTURE, border, colour))
    left, top, right, bottom = (int(side > 0) for side in border)
    expected = PICTURE.crop((left, top, PICTURE.width - right, PICTURE.height - bottom))
    np.testing.assert_array_equal(found, expected)


def test_a_caption_strip_goes_even_after_a_jpeg():
    captioned = ImageOps.expand(PICTURE, (0, 0, 0, 24), "white")
    ImageDraw.Draw(captioned).text((100, 246), "Claude Monet, 1890", "black")
    assert without_margins(decode(encode(captioned, quality=70))).size == (300, 239)
    plain, trimmed = (
        square(reduced_copy(captioned), Backbone(name="any", trim=trim)) for trim in (False, True)
    )
    assert plain[-2:].mean() > 240 and trimmed[-2:].mean() < 160


@pytest.mark.parametrize("kind", ["busy", "blank", "gradient", "dark ground", "deep sky"])
def test_a_painting_without_a_margin_stays_whole(kind):
    portrait = Image.new("RGB", (240, 300), "#120c08")
    ImageDraw.Draw(portrait).ellipse((70, 20, 170, 160), "#d8b090")
    image = {
        "busy": PICTURE,
        "blank": Image.new("RGB", (256, 256), "white"),
        "gradient": Image.linear_gradient("L").convert("RGB"),
        "dark ground": portrait,
        "deep sky": ImageOps.expand(PICTURE, (0, 90, 0, 0), "#e0f0ff"),
    }[kind]
    assert without_margins(image).size == image.size


@given(st.integers(1, 60), st.integers(1, 60), st.integers(0, 99))
def test_over_half_of_each_side_is_kept_however_small_the_image(width, height, seed):
    rng = np.random.default_rng(seed)
    stripes = np.add.outer(*(np.cumsum(rng.random(side) < 0.15) for side in (height, width)))
    found = without_margins(Image.fromarray((stripes % 2 * 255).astype(np.uint8)).convert("RGB"))
    assert found.width > width / 2 and found.height > height / 2
