"""Catalogs that are only folders and file names."""

import posixpath
import re
from dataclasses import replace
from statistics import fmean

from painter_core.catalog.names import fold
from painter_core.catalog.records import SPLIT_NAMES, Format, Record
from painter_core.catalog.vocabulary import STYLES
from painter_core.errors import PainterError

_WIKIART = re.compile(r"([^\W\dA-Z_][^\s_]*)_(.+)")
_NUMBERED = re.compile(r"(\D+?)_\d+")
_NOT_PEOPLE = {
    "img",
    "dsc",
    "dscn",
    "dscf",
    "image",
    "photo",
    "scan",
    "pxl",
    "painting",
    "untitled",
}


def recognise_layout(source: str, paths: list[str]) -> Format:
    folders = _folders(paths)
    stems = [_stem(path) for path in paths]
    by_wikiart = [found[1] if (found := _WIKIART.fullmatch(stem)) else "" for stem in stems]
    by_number = [_numbered_artist(stem) or "" for stem in stems]
    named = [parts[0] for parts in folders if parts]
    # A name like "claude-monet_title", in a folder that is not called Claude Monet.
    slugs = fmean(
        "-" in slug and not any(fold(part) in fold(slug) for part in parts)
        for slug, parts in zip(by_wikiart, folders, strict=True)
    )
    numbered = fmean(map(bool, by_number)) >= 0.8
    if _under_styles(folders):
        if fmean(len(parts) > 1 for parts in folders) >= 0.5:
            return "folders"
        if numbered and fmean("_" in name for name in by_number) >= 0.5:
            return "best-artworks"
        titled = fmean(
            bool(a) and not b.split("_")[-1].isdigit()
            for a, b in zip(by_wikiart, stems, strict=True)
        )
        return "wikiart" if max(slugs, titled) >= 0.5 else "folders"
    # The whole Best Artworks download has each image twice: `images/Name/` and `resized/`.
    below = {fold(part) for parts in folders for part in parts[1:]} - set(map(fold, named))
    if numbered and fmean(fold(name) in below for name in by_number) >= 0.8:
        return "best-artworks"
    if len(set(named)) > 1:
        if slugs >= 0.5 and 1 < len(set(by_wikiart)) <= len(paths) / 2:
            raise PainterError(
                f"In {source}, either the folders or the file names could name the artists.",
                "Say which with --format folders or --format wikiart.",
            )
        return "folders"
    # In one named folder, a single name in the files may as well be a series as an artist.
    if numbered and len(set(by_number) - {""}) > bool(named):
        return "best-artworks"
    if slugs >= 0.5:
        return "wikiart"
    if named:
        return "folders"
    raise PainterError(
        f"Nothing in {source} says who painted its images.",
        "Give a catalog file with path and artist columns, or a folder for each artist.",
    )


def read_layout(layout: Format, paths: list[str]) -> list[Record]:
    all_folders, records = _folders(paths), []
    styled = _under_styles(all_folders)
    for path, folders in zip(paths, all_folders, strict=True):
        style = folders.pop(0).replace("_", " ") if styled and folders else None
        artist = (
            _numbered_artist(_stem(path))
            if layout == "best-artworks"
            else next(iter(folders), None)
        )
        record = wikiart_record(path) if layout == "wikiart" else Record(path, artist, style=style)
        splits = (SPLIT_NAMES.get(part.lower()) for part in path.split("/")[:-1])
        records.append(replace(record, split=next(filter(None, splits), None)))
    return records


def wikiart_record(path: str) -> Record:
    """`Style/first-last_title-1888.jpg`"""
    folder = posixpath.basename(posixpath.dirname(path))
    style = folder.replace("_", " ") if folder and folder.lower() not in SPLIT_NAMES else None
    artist, underscore, title = _stem(path).partition("_")
    if not underscore:
        return Record(path, style=style)
    dated = re.fullmatch(r"(.+)-(1\d{3}|20\d{2})(?:-\d|\(\d\))?", title)
    title, date = (dated[1], dated[2]) if dated else (title, None)
    return Record(path, artist, title.replace("-", " ").capitalize() or None, date, style)


def _under_styles(folders: list[list[str]]) -> bool:
    """Whether the top folders are styles. A few known ones speak for the rest."""
    tops = {fold(parts[0]) for parts in folders if parts}
    return bool(tops) and len(tops & STYLES) >= len(tops) / 4


def _folders(paths: list[str]) -> list[list[str]]:
    """Each path's folders, less splits, and less a wrapper that holds all the other folders."""
    folders = [[p for p in path.split("/")[:-1] if p.lower() not in SPLIT_NAMES] for path in paths]
    while (
        len({parts[0] for parts in folders if parts}) == 1
        and fmean(len(parts) > 1 and fold(parts[0]) not in STYLES for parts in folders) > 0.9
    ):
        folders = [parts[1:] for parts in folders]
    return folders


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _numbered_artist(stem: str) -> str | None:
    found = _NUMBERED.fullmatch(stem)
    return found[1] if found and fold(found[1]) not in _NOT_PEOPLE else None
