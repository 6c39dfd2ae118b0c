"""Kaggle's Painter by Numbers download."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from painter_core.catalog.records import Record
from painter_core.images.folders import list_files
from painter_core.images.sources import File
from painter_core.storage.s3 import is_s3

CATALOGS = ("all_data_info.csv", "all_data_info.csv.zip", "train_info.csv", "train_info.csv.zip")

_PARTS = re.compile(r"(train|test|replacements)(_\w+)?(\.zip)?|\d+\.jpg")


def is_kaggle(header: list[str], records: list[Record]) -> bool:
    return {"new_filename", "in_train"} <= set(header) or bool(notes_on(records))


def notes_on(records: list[Record]) -> list[str]:
    if records and all(re.fullmatch(r"[0-9a-f]{32}", record.artist or "") for record in records):
        return ["The artists here are hashes. Kaggle's all_data_info.csv has their names."]
    return []


def parts_beside(folder: str) -> list[str]:
    """The download's archives and folders, and nothing else that lies in the same folder."""
    if is_s3(folder) or not Path(folder).is_dir():
        return [folder]
    return sorted(str(path) for path in Path(folder).iterdir() if _PARTS.fullmatch(path.name))


def files_by_name(locations: Sequence[str]) -> dict[str, File]:
    """Kaggle's file names are unique, but for the replacements of corrupted files, which win."""
    files = [file for location in locations for file in list_files(location, within_zips=True)]
    files.sort(key=lambda file: "replacements" in f"{posixpath.basename(file.root)}/{file.name}")
    return {posixpath.basename(file.path): file for file in files}
