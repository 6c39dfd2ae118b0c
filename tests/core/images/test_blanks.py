import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageOps

from painter_core.catalog.ingest import ingest
from painter_core.demo.paintings import paint
from painter_core.images.blanks import is_blank
from painter_core.images.loader import load_small, thumbnail
from painter_core.models.description import card_text
from painter_core.models.registry import open_model
from tests.support.studio import PAINTERS, artist_folders, encoded, train, write


def blank(image):
    return is_blank(thumbnail(load_small(io.BytesIO(encoded(image, quality=90)), 10**7)))


@given(st.tuples(*[st.integers(0, 255)] * 3), st.floats(0, 0.15), st.floats(0, 8))
def test_a_page_of_any_tint_light_and_grain_is_blank(tint, shade, grain):
    page = np.array(tint) * np.linspace(1, 1 - shade, 400)[:, None]
    page = page + np.random.default_rng(0).normal(0, grain, (300, 400, 1))
    assert blank(Image.fromarray(page.clip(0, 255).astype(np.uint8)))


def test_so_is_a_page_on_a_dark_ground_and_a_sliver():
    assert blank(ImageOps.expand(Image.new("RGB", (400, 300), "tan"), 30, "black"))
    assert blank(paint(PAINTERS[2], 0).resize((2, 2)))


@pytest.mark.parametrize("painter", PAINTERS)
def test_a_faded_painting_is_not(painter):
    assert not blank(ImageEnhance.Contrast(paint(painter, 0)).enhance(0.4))


def test_a_model_of_three_painters_names_no_blank_page_and_promises_no_rate(embedded, tmp_path):
    ingest(embedded, artist_folders(tmp_path / "known", range(3), range(20)))
    card = train(embedded).card
    tints = ("tan", "burlywood", "peru", "khaki", "olive", "salmon")
    pages = [write(tmp_path / t, encoded(Image.new("RGB", (300, 400), t))) for t in tints]
    assert {a.verdict for a in open_model(embedded, "v1").attribute(pages)} == {"unknown"}
    assert "No label could be left out" in card_text(card)
