"""The ArtGAN lists of WikiArt works, with or without their header and extensions."""

import posixpath
import re
from dataclasses import replace

from painter_core.catalog.layouts import wikiart_record
from painter_core.catalog.records import Record
from painter_core.catalog.sheets import read_text
from painter_core.catalog.tables import clean_path
from painter_core.datasets.splits import Split
from painter_core.errors import PainterError
from painter_core.images.sources import File

LISTS = ("artist_class", "artist_train", "artist_val")
# Published results are measured on `val`.
_SPLITS: dict[str, Split] = {"artist_train": "train", "artist_val": "test"}


def list_name(file: File) -> str | None:
    name = posixpath.splitext(posixpath.basename(file.name))[0]
    return name if name in LISTS else None


def read_artgan(files: list[File], encoding: str) -> list[Record]:
    lists = {name: file for file in files if (name := list_name(file))}
    if absent := [name for name in LISTS if name not in lists]:
        raise PainterError(
            f"The ArtGAN list {absent[0]} is missing.", f"Give the folder with {', '.join(LISTS)}."
        )
    artists = dict(_pairs(lists["artist_class"], encoding, r"(\d+)[\s,;]+(.+)"))
    records = []
    for name, split in _SPLITS.items():
        for path, number in _pairs(lists[name], encoding, r'"?(.+?)"?[,;\t ]+"?(\d+)"?[,;]*'):
            if number not in artists:
                raise PainterError(
                    f"{path} in {name} has the class {number}, which artist_class lacks.",
                    "Use the three lists of one release.",
                )
            record = wikiart_record(clean_path(path))
            records.append(replace(record, artist=artists[number], split=split))
    return records


def _pairs(file: File, encoding: str, pattern: str) -> list[tuple[str, str]]:
    pairs = []
    for number, line in enumerate(read_text(file, encoding).splitlines(), 1):
        if found := re.fullmatch(pattern, line.strip()):
            pairs.append((found[1], found[2]))
        elif line.strip(" \t,;") and "(Path to image)" not in line:
            raise PainterError(
                f"Line {number} of {file.path} is not understood: {line[:80]}", "Mend it."
            )
    return pairs
