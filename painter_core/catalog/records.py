"""What every catalog reader gives."""

import re
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from painter_core.datasets.splits import Split
from painter_core.images.sources import File

SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True, slots=True)
class Record:
    path: str
    artist: str | None = None
    title: str | None = None
    date: str | None = None
    style: str | None = None
    genre: str | None = None
    split: Split | None = None
    extra: dict[str, str] | None = None
    disputed: bool = False
    """The catalog lists this path under more than one artist."""

    @property
    def year(self) -> int | None:
        match = re.search(r"(?<!\d)(1\d{3}|20\d{2})(?!\d)", self.date or "")
        return int(match[1]) if match else None


@dataclass(frozen=True)
class Catalog:
    format: str
    records: list[Record]
    files: dict[str, File]
    """The image of each record's path, where it was found."""
    notes: list[str] = field(default_factory=list)
    repeats: list[tuple[Record, bool]] = field(default_factory=list)
    """Rows whose path was listed before, and whether under another artist."""


Format = Literal["table", "kaggle", "artgan", "folders", "wikiart", "best-artworks"]


class ReadOptions(BaseModel, frozen=True):
    images: tuple[str, ...] = ()
    format: Format | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    columns: tuple[str, ...] = ()
    """Each is `FIELD=HEADER`."""
    aliases: str | None = None
