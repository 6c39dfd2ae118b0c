import io
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from painter_core.demo.paintings import paint
from painter_core.errors import UnreadableError
from painter_core.images import loader
from painter_core.images.loader import decode, looks_like_image, reduce_image, resized
from painter_core.images.progressive import without_last_bits
from tests.support.studio import PAINTERS, encoded

ORIGINAL = paint(PAINTERS[4], 0).resize((400, 300))
GREY = ORIGINAL.convert("L")
PALETTE = ORIGINAL.quantize(64)


def reduced(data):
    return reduce_image(io.BytesIO(data), 10**8)


def pixels(data):
    return np.asarray(decode(reduced(data)), float)


def deep(image, suffix):
    return cv2.imencode(suffix, np.asarray(image)[..., ::-1].astype(np.uint16) * 257)[1].tobytes()


def turned(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(ORIGINAL.transpose(Image.Transpose.ROTATE_90), kind, exif=exif.tobytes())


def adobe_rgb():
    """A minimal matrix profile with Adobe RGB's primaries and gamma."""

    def xyz(*values):
        return b"XYZ " + struct.pack(">4x3i", *(round(value * 65536) for value in values))

    curve = b"curv" + struct.pack(">4xIH2x", 1, 563)
    tags = {
        b"wtpt": xyz(0.9642, 1, 0.8249),
        b"rXYZ": xyz(0.60974, 0.31111, 0.01947),
        b"gXYZ": xyz(0.20528, 0.62567, 0.06087),
        b"bXYZ": xyz(0.14919, 0.06322, 0.74457),
    } | dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], curve)
    table, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, data in tags.items():
        table += name + struct.pack(">II", start + len(body), len(data))
        body += data
    header = (
        struct.pack(">I4xI", start + len(body), 0x02100000) + b"mntrRGB XYZ " + bytes(12) + b"acsp"
    )
    return (header.ljust(68, b"\0") + tags[b"wtpt"][8:]).ljust(128, b"\0") + table + body


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
LOSSLESS = {
    "tiff": lambda: (ORIGINAL, encoded(ORIGINAL, "TIFF", compression="tiff_lzw")),
    "bmp": lambda: (ORIGINAL, encoded(ORIGINAL, "BMP")),
    "webp": lambda: (ORIGINAL, encoded(ORIGINAL, "WEBP", lossless=True)),
    "jpeg 2000": lambda: (ORIGINAL, encoded(ORIGINAL, "JPEG2000")),
    "gif": lambda: (PALETTE.convert("RGB"), encoded(PALETTE, "GIF")),
    "opaque alpha": lambda: (ORIGINAL, encoded(ORIGINAL.convert("RGBA"), "PNG")),
    "srgb profile": lambda: (ORIGINAL, encoded(ORIGINAL, "PNG", icc_profile=SRGB.tobytes())),
    "broken profile": lambda: (ORIGINAL, encoded(ORIGINAL, "PNG", icc_profile=b"nonsense")),
    "cmyk": lambda: (ORIGINAL, encoded(ORIGINAL.convert("CMYK"), "TIFF")),
    "16-bit png": lambda: (ORIGINAL, deep(ORIGINAL, ".png")),
    "16-bit tiff": lambda: (ORIGINAL, deep(ORIGINAL, ".tif")),
    "16-bit grey": lambda: (
        GREY,
        encoded(Image.fromarray(np.asarray(GREY, np.uint16) * 257), "PNG"),
    ),
    "float grey": lambda: (
        GREY,
        encoded(Image.fromarray(np.asarray(GREY, np.float32) / 255), "TIFF"),
    ),
    "pages": lambda: (
        ORIGINAL,
        encoded(ORIGINAL.copy(), "TIFF", save_all=True, append_images=[GREY.copy()]),
    ),
    "turned png": lambda: (ORIGINAL, turned("PNG")),
    "turned tiff": lambda: (ORIGINAL, turned("TIFF")),
}
LOSSY = {
    "heic": lambda: encoded(ORIGINAL, "HEIF", quality=90),
    "avif": lambda: encoded(ORIGINAL, "AVIF", quality=90),
    "turned jpeg": lambda: turned("JPEG"),
    "turned heic": lambda: turned("HEIF"),
    "turned avif": lambda: turned("AVIF"),
    "cmyk jpeg": lambda: encoded(ORIGINAL.convert("CMYK"), quality=95),
    "lab": lambda: encoded(ORIGINAL.resize((1600, 1200), 0).convert("LAB"), "TIFF"),
}


@pytest.mark.parametrize("form", LOSSLESS)
def test_every_lossless_form_gives_the_same_bytes(form):
    plain, data = LOSSLESS[form]()
    assert looks_like_image(data[:16])
    assert reduced(data) == reduced(encoded(plain, "PNG"))


@pytest.mark.parametrize("form", LOSSY)
def test_every_other_form_gives_nearly_the_same_pixels(form):
    assert np.abs(pixels(LOSSY[form]()) - pixels(encoded(ORIGINAL, "PNG"))).mean() < 5


def test_an_embedded_profile_is_applied():
    # sRGB's pure green, as Adobe RGB writes it.
    data = encoded(Image.new("RGB", (9, 9), (144, 255, 60)), "PNG", icc_profile=adobe_rgb())
    np.testing.assert_allclose(pixels(data)[4, 4], (0, 255, 0), atol=8)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_becomes_white(mode):
    options = {"transparency": 0} if mode == "P" else {}
    assert pixels(encoded(Image.new(mode, (9, 9)), "PNG", **options)).min() == 255


def test_strips_give_the_pixels_of_a_whole_image(monkeypatch):
    data = encoded(ORIGINAL.resize((1703, 1601)), "BMP")
    whole = reduced(data)
    monkeypatch.setattr(loader, "_STRIP_PIXELS", 50_000)
    monkeypatch.setattr(loader, "_HUGE_PIXELS", 50_000)
    assert reduced(data) == whole


@given(st.integers(1, 3000), st.integers(1, 700))
def test_any_shape_is_reduced_within_bounds(width, height):
    size = decode(reduced(encoded(Image.new("L", (width, height))))).size
    assert min(size) == min(width, height, 256)
    assert max(size) <= 1024


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><p>404", "web page"),
        (b"%PDF-1.4", "none of the formats"),
        (encoded(ORIGINAL)[:3000], "truncated"),
        (encoded(ORIGINAL, "PNG")[:3000], "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_reason(data, reason):
    with pytest.raises(UnreadableError, match=reason):
        reduced(data)


def test_too_many_pixels_are_refused_from_the_header_alone():
    with pytest.raises(UnreadableError, match="PAINTER_MAX_PIXELS"):
        reduce_image(io.BytesIO(encoded(ORIGINAL, "PNG")[:100]), 1000)


@given(
    st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP", "GIF"]),
    st.integers(0, 600),
    st.binary(min_size=1),
)
def test_damage_anywhere_gives_an_image_or_a_reason(kind, offset, junk):
    data = encoded(ORIGINAL.resize((40, 30)), kind)
    try:
        assert decode(reduced(data[:offset] + junk + data[offset + len(junk) :])).mode == "RGB"
    except UnreadableError as error:
        assert error.cause


@pytest.mark.parametrize("restarts", [0, 7])
@pytest.mark.parametrize(
    ("quality", "subsampling", "scans_left"),
    [(95, "4:4:4", 5), (95, "4:2:0", 8), (92, "4:4:4", 8), (90, "4:2:2", 9), (85, "4:2:0", 9)],
)
def test_a_progressive_jpeg_reads_like_a_plain_one_and_is_still_checked_to_its_end(
    quality, subsampling, scans_left, restarts
):
    large, options = ORIGINAL.resize((1200, 900)), {"subsampling": subsampling}
    data = encoded(
        large, quality=quality, progressive=True, restart_marker_blocks=restarts, **options
    )
    shorter = without_last_bits(Image.open(io.BytesIO(data)), io.BytesIO(data)).read()
    assert shorter.count(b"\xff\xda") == scans_left
    plain, resaved = (pixels(encoded(large, quality=q, **options)) for q in (quality, 70))
    assert np.abs(pixels(data) - plain).mean() < np.abs(resaved - plain).mean()
    with pytest.raises(UnreadableError, match="truncated"):
        reduced(data[:-500])


@pytest.mark.parametrize(("size", "quality"), [((1200, 900), 70), ((500, 400), 95)])
def test_a_coarse_or_small_progressive_jpeg_is_read_whole(size, quality):
    image = ORIGINAL.resize(size)
    plain, progressive = (encoded(image, quality=quality, progressive=p) for p in (False, True))
    assert reduced(progressive) == reduced(plain)


@given(*[st.integers(1, 700)] * 4)
def test_resizing_agrees_with_pillow_at_any_size(width, height, new_width, new_height):
    image, size = paint(PAINTERS[4], 0).resize((width, height)), (new_width, new_height)
    expected = np.asarray(image.resize(size, Image.Resampling.BICUBIC), int)
    assert np.abs(np.asarray(resized(image, size)) - expected).mean() < 1.5
