"""The one image loader: any supported file becomes a small, upright sRGB JPEG.

Ingest stores this reduced copy, and training and attribution embed nothing else. That is why a
painting gets the same embedding wherever it comes from, and why workers need no original files.
"""

import io
import struct
import threading
import warnings
from contextlib import nullcontext, suppress
from functools import lru_cache
from typing import IO, Any

import numpy as np
import pic_scale
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from painter_core.errors import UnreadableError
from painter_core.images.progressive import without_last_bits

VERSION = 1
"""Part of every embedding's fingerprint. Raise it when pixels change more than by a resave."""

SIDE = 256
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "AVIF", "HEIF", "JPEG2000")

_LONGEST = 4 * SIDE
_THUMBNAIL = 240
_STRIP_PIXELS = 4_000_000
_HUGE_PIXELS = 40_000_000
_one_huge_image = threading.Lock()

pillow_heif.register_heif_opener()
Image.init()
# Pillow's fixed limit is below a museum scan's size; `load_small` applies the user's instead.
Image.MAX_IMAGE_PIXELS = None
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


def looks_like_image(header: bytes) -> bool:
    """Whether a file's first 16 bytes are those of a supported format."""
    if header.startswith(b"BM"):  # so does text about a BMW, but not with these reserved zeros
        return header[6:10] == bytes(4)
    return any((accept := Image.OPEN[name][1]) and accept(header) for name in FORMATS)


def reduce_image(file: IO[bytes], max_pixels: int) -> bytes:
    return reduced_copy(load_small(file, max_pixels))


def load_small(file: IO[bytes], max_pixels: int) -> Image.Image:
    """Decode an image, and shrink it until its shorter side is at most `SIDE`."""
    header = file.read(64)
    file.seek(0)
    try:
        with Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > max_pixels:
                raise UnreadableError(
                    f"{image.width} × {image.height} pixels is over the limit of {max_pixels:,}.",
                    "Raise PAINTER_MAX_PIXELS to read it.",
                )
            halved = min(image.size) >= 2 * SIDE
            shorter = without_last_bits(image, file) if halved else None
            return _reduce(Image.open(shorter, formats=["JPEG"]) if shorter else image)
    except UnidentifiedImageError:
        raise UnreadableError(_not_an_image(header)) from None
    except UnreadableError:
        raise
    except Exception as error:  # decoders raise nearly anything on a damaged file
        raise UnreadableError(f"The image is damaged: {error or type(error).__name__}.") from error


def reduced_copy(small: Image.Image) -> bytes:
    return encode(small, quality=92, subsampling=0)


def decode(reduced: bytes) -> Image.Image:
    return Image.open(io.BytesIO(reduced), formats=["JPEG"])


def encode(image: Image.Image, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.info.clear()
    image.save(buffer, "JPEG", **options)
    return buffer.getvalue()


def resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Pillow's bicubic filter, three times as fast."""
    result: Image.Image = pic_scale.resize(image, size, pic_scale.Resampling.BICUBIC)
    return result


def thumbnail(small: Image.Image) -> bytes:
    scale = min(1, _THUMBNAIL / max(small.size))
    width, height = (max(1, round(side * scale)) for side in small.size)
    return encode(resized(small, (width, height)), quality=75)


def _not_an_image(header: bytes) -> str:
    if not header:
        return "The file is empty."
    if header.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return "The file is a web page or other markup, not an image."
    return f"The file is damaged, or is in none of the formats {', '.join(FORMATS)}."


def _reduced_size(width: int, height: int) -> tuple[int, int]:
    """Keeps the aspect, except that a scroll longer than 4:1 is squashed, not thinned."""
    scale = min(1, SIDE / min(width, height))
    return min(round(width * scale), _LONGEST), min(round(height * scale), _LONGEST)


def _reduce(image: Image.Image) -> Image.Image:
    whole = image.width * image.height
    image.draft(None, _reduced_size(*image.size))
    # A progressive JPEG is held at its full size, however small the draft.
    huge = (whole if image.info.get("progressive") else image.width * image.height) > _HUGE_PIXELS
    profile = image.info.get("icc_profile")
    with _one_huge_image if huge else nullcontext():
        image.load()
        with suppress(SyntaxError, ValueError, TypeError, struct.error):  # damaged EXIF
            ImageOps.exif_transpose(image, in_place=True)
        size = _reduced_size(*image.size)
        small = _shrink(image, max(1, min(image.width // size[0], image.height // size[1]) // 2))
        if huge and small is not image:
            image.im = Image.new("L", (1, 1)).im  # free the pixels before the next huge image
    return resized(_to_srgb(small, profile), size)


def _shrink(image: Image.Image, factor: int) -> Image.Image:
    """Flatten and shrink strip by strip, so that a huge image is never held twice."""
    if factor == 1 and image.mode == "RGB" and not image.has_transparency_data:
        return image
    rows = max(1, _STRIP_PIXELS // image.width // factor) * factor
    white = _white_level(image)
    strips = [
        _flatten(image.crop((0, top, image.width, min(top + rows, image.height))), white).reduce(
            factor
        )
        for top in range(0, image.height, rows)
    ]
    small = Image.new(strips[0].mode, (strips[0].width, sum(strip.height for strip in strips)))
    for index, strip in enumerate(strips):
        small.paste(strip, (0, index * rows // factor))
    return small


def _white_level(image: Image.Image) -> float:
    """The value that stands for white. 32-bit and floating-point files do not declare it."""
    if image.mode not in {"I", "F"}:
        return 65535
    brightest: Any = image.getextrema()[1]
    return next((white for white in (1, 255, 65535) if brightest <= white * 1.5), 2**31 - 1)


def _flatten(strip: Image.Image, white: float) -> Image.Image:
    """Eight bits a channel and no transparency, still in the file's colour space."""
    if strip.mode[0] in "IF":
        scaled = np.nan_to_num(np.asarray(strip, np.float32) * (255 / white))
        return Image.fromarray(scaled.round().clip(0, 255).astype(np.uint8))
    if strip.mode not in {"CMYK", "LAB"} and strip.has_transparency_data:
        page = Image.new("RGBA", strip.size, "white")
        flat = Image.alpha_composite(page, strip.convert("RGBA"))
        return flat.convert("L" if strip.mode in {"L", "LA"} else "RGB")
    return strip if strip.mode in {"L", "RGB", "CMYK", "LAB"} else strip.convert("RGB")


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = _transform(profile, image.mode) if isinstance(profile, bytes) else None
    if transform:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB, and for a damaged or mismatched profile, which browsers ignore too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if (source.profile.profile_description or "").startswith(("sRGB IEC", "sRGB built-in")):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None
