import io

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from painter_core.demo.paintings import paint
from painter_core.images.copies import find_copies, signature
from painter_core.images.loader import reduce_image
from tests.support.studio import PAINTERS, encoded

WORKS = [paint(PAINTERS[painter], n).resize((224, 224)) for painter in (2, 3, 4) for n in range(6)]


def pairs(images, new=None):
    signatures = [
        signature(reduce_image(io.BytesIO(encoded(i, quality=70)), 10**7)) for i in images
    ]
    return find_copies(signatures, np.ones(len(images), bool) if new is None else new)


@pytest.mark.parametrize(
    "alter",
    [
        lambda image: image.resize((500, 333), Image.Resampling.NEAREST),
        lambda image: ImageEnhance.Color(image.point(lambda v: 20 + v * 0.8)).enhance(1.3),
        lambda image: image.crop((34, 0, 190, 224)).resize((256, 256)),
        lambda image: image.crop((12, 5, 215, 210)),
    ],
    ids=["resized", "colour", "square crop", "trimmed"],
)
def test_each_copy_is_paired_with_its_original_and_nothing_else(alter):
    images = WORKS + [alter(work) for work in WORKS]
    expected = {(n, n + len(WORKS)) for n in range(len(WORKS))}
    assert pairs(images) == expected
    assert pairs(images, np.arange(len(images)) < len(WORKS)) == expected, "whichever came first"


def test_works_in_one_frame_are_not_copies():
    walls = [Image.new("RGB", (224, 224), "white") for _ in WORKS]
    for wall, work in zip(walls, WORKS, strict=True):
        wall.paste(work.point(lambda value: value // 12).resize((180, 180)), (22, 22))
    assert pairs(walls) == set()


def test_one_design_in_other_inks_is_not_a_copy():
    grey = WORKS[12].convert("L")
    masks = [grey.point(lambda value, cut=cut: 255 * (value > cut)) for cut in (90, 150)]
    assert pairs([Image.merge("RGB", [masks[n], grey, masks[1 - n]]) for n in (0, 1)]) == set()
