"""How well copies are found.

    python benchmarks/copies.py FOLDER [--seed N] [--pairs FILE.jpg]

FOLDER holds distinct paintings, in any layout. 500 of them are altered and hidden among the rest.
"""

import argparse
import io
import random
import time
from collections import Counter

import numpy as np
from PIL import Image, ImageEnhance

from painter_core.images.copies import find_copies, signature
from painter_core.images.folders import list_files, only_images, read_files
from painter_core.images.loader import decode, encode, reduce_image
from painter_core.images.locations import absolute
from painter_core.parallel import chunks
from painter_core.settings import Settings


def resize(image, rng):
    size = [round(side * rng.uniform(0.55, 2)) for side in image.size]
    return image.resize(size, rng.choice(list(Image.Resampling)))


def reencode(image, rng):
    return decode(encode(image, quality=rng.randint(30, 70)))


def shift_colour(image, rng):
    gains, gamma = [rng.uniform(0.85, 1.15) for _ in "rgb"], rng.uniform(0.8, 1.25)
    pixels = (np.asarray(image) / 255) ** gamma * gains * 255
    shifted = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    return ImageEnhance.Color(shifted).enhance(rng.uniform(0.7, 1.3))


def square_crop(image, rng):
    """What a centred square crop keeps of a painting that the catalog has squashed."""
    margin = (1 - rng.uniform(0.58, 0.95)) / 2
    across, down = rng.choice([(margin, 0), (0, margin)])
    box = np.array([across, down, 1 - across, 1 - down]) * (image.size * 2)
    return image.resize((256, 256), box=tuple(box))


def trim(image, rng):
    left, top, right, bottom = (rng.uniform(0, 0.1) for _ in range(4))
    return image.crop(tuple(np.array([left, top, 1 - right, 1 - bottom]) * (image.size * 2)))


def everything(image, rng):
    for alter in (square_crop, shift_colour, resize, reencode):
        image = alter(image, rng)
    return image


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pairs", help="draw the pairs found among the originals into this file")
    arguments = parser.parse_args()
    rng, files = random.Random(arguments.seed), only_images(list_files(absolute(arguments.folder)))
    readings = (r for some in chunks(files, 256) for r in read_files(some, Settings(), []))
    originals = list({r.sha256: r.reduced for r in readings if r.reduced}.values())

    ways = [resize, reencode, shift_colour, square_crop, trim, everything]
    chosen = rng.sample(range(len(originals)), min(500, len(originals)))
    hidden = [(index, ways[turn % len(ways)]) for turn, index in enumerate(chosen)]
    altered = [encode(way(decode(originals[index]), rng), quality=90) for index, way in hidden]
    reduced = originals + [reduce_image(io.BytesIO(data), 10**9) for data in altered]
    signatures = [signature(data) for data in reduced]

    started = time.perf_counter()
    pairs = find_copies(signatures, np.ones(len(signatures), bool))
    print(f"{len(signatures):,} images compared in {time.perf_counter() - started:.1f} s")
    found = Counter(way for n, (i, way) in enumerate(hidden, len(originals)) if (i, n) in pairs)
    for way, total in Counter(way for _, way in hidden).items():
        print(f"{way.__name__:14} {found[way]} of {total}")
    print(f"found {found.total() / len(hidden):.1%}")

    natural = sorted(pair for pair in pairs if pair[1] < len(originals))
    print(f"{len(natural)} pairs among the {len(originals):,} originals")
    if arguments.pairs:
        sheet = Image.new("RGB", (8 * 210, (len(natural) // 8 + 1) * 106), "white")
        for number, pair in enumerate(natural):
            for side, index in enumerate(pair):
                corner = (number % 8 * 210 + side * 100, number // 8 * 106)
                sheet.paste(decode(originals[index]).resize((100, 100)), corner)
        sheet.save(arguments.pairs)


if __name__ == "__main__":
    main()
