"""Catalogs that are tables: a user's own, and Kaggle's Painter by Numbers."""

import posixpath
import sys
from collections.abc import Sequence

from painter_core.catalog.names import fold, parse_name
from painter_core.catalog.records import SPLIT_NAMES, ReadOptions, Record
from painter_core.catalog.sheets import read_bytes, read_sheet
from painter_core.datasets.splits import Split
from painter_core.errors import PainterError, UsageError
from painter_core.images.folders import has_image_suffix
from painter_core.images.sources import File

_USUAL_NAMES = {
    "path": "path filepath imagepath file filename newfilename imagefile imagename image",
    "artist": "artist artistname artistdisplayname painter creator maker author",
    "title": "title",
    "date": "date year dated objectdate",
    "style": "style movement",
    "genre": "genre",
    "split": "split subset",
}
"""For each field, folded headers in order of preference."""


def read_table(file: File, options: ReadOptions) -> tuple[list[Record], list[str], list[str]]:
    """The records, the header, and notes for the user."""
    names = _column_names(options.columns)
    required = [names[field] for field in ("path", "artist") if names[field]]
    sheet = read_sheet(
        file,
        options,
        lambda cells: all(set(map(fold, cells)).intersection(usual) for usual in required),
        "It needs a path and an artist column. Name them with --column path=HEADER and "
        "--column artist=HEADER, or say --column artist= if there is no artist column.",
    )
    rows = list(sheet.rows)
    columns = _choose_columns(sheet.header, names, [cells for _, cells in rows[:1000]])
    for change in options.columns:
        field, _, header = change.partition("=")
        if header and field not in columns:
            raise UsageError(f"{sheet.name} has no column '{header}'.", f"It has: {sheet.header}")
    others = _other_columns(sheet.header, set(columns.values()))
    records, pathless = [], []
    for line, cells in rows:
        values = {field: sys.intern(cells[index]) or None for field, index in columns.items()}
        path, split = values.pop("path"), _split(values.pop("split", None), line, sheet.name)
        if path is None:
            pathless.append(line)
            continue
        extra = {name: sys.intern(cells[index]) for name, index in others.items() if cells[index]}
        records.append(
            Record(clean_path(path), split=split, extra=extra or None, disputed=False, **values)
        )
    notes = [
        f"{len(pathless):,} rows name no file and were passed over, from line {n}."
        for n in pathless[:1]
    ]
    return records, sheet.header, notes


def may_be_catalog(file: File, options: ReadOptions) -> bool:
    """Whether a file names a path column at all. This much shows in any encoding."""
    start = fold(read_bytes(file)[:20_000].decode("latin-1"))
    return file.suffix.startswith(".xls") or any(
        n in start for n in _column_names(options.columns)["path"]
    )


def read_aliases(file: File, options: ReadOptions) -> dict[str, str]:
    sheet = read_sheet(
        file,
        ReadOptions(encoding=options.encoding),
        lambda cells: {"alias", "artist"} <= set(map(fold, cells)),
        "An alias file needs the columns alias and artist.",
    )
    alias, artist = (list(map(fold, sheet.header)).index(name) for name in ("alias", "artist"))
    pairs = {
        cells[alias]: cells[artist] for _, cells in sheet.rows if cells[alias] and cells[artist]
    }
    for name in [*pairs, *pairs.values()]:
        if parse_name(name).qualifier:
            raise PainterError(
                f"'{name}' in {file.path} is not an artist's own name.",
                "An alias joins two names of one person. Write qualifiers in the catalog itself.",
            )
    return pairs


def clean_path(path: str) -> str:
    path = path.replace("\\", "/")
    return path if "://" in path else posixpath.normpath(path)


def _column_names(changes: Sequence[str]) -> dict[str, list[str]]:
    names = {field: usual.split() for field, usual in _USUAL_NAMES.items()}
    for change in changes:
        field, equals, header = change.partition("=")
        if not equals or field not in names or change == "path=":
            raise UsageError(
                f"'{change}' is not FIELD=HEADER.", f"The fields are: {', '.join(_USUAL_NAMES)}."
            )
        names[field] = [fold(header)] if header else []
    return names


def _choose_columns(
    header: list[str], names: dict[str, list[str]], sample: list[list[str]]
) -> dict[str, int]:
    folded, columns = list(map(fold, header)), {}
    for field, usual in names.items():
        found = [index for name in usual for index, cell in enumerate(folded) if cell == name]
        if field == "path":
            found = [i for i in found if any(has_image_suffix(row[i]) for row in sample)] or found
        # A column under the field's own name settles it, as does any among harmless fields.
        rivals = [index for index in found if folded[index] == field] or found
        distinct = {tuple(row[index] for row in sample) for index in rivals}
        if len(distinct) > 1 and field in {"path", "artist", "split"}:
            raise PainterError(
                f"The columns {' and '.join(header[i] for i in rivals)} could each be the {field}.",
                f"Choose with --column {field}=HEADER, or rename one.",
            )
        if rivals:
            columns[field] = rivals[0]
    return columns


def _other_columns(header: list[str], used: set[int]) -> dict[str, int]:
    others: dict[str, int] = {}
    for index, name in enumerate(header):
        if index not in used:
            others[name if name and name not in others else f"{name} {index + 1}".strip()] = index
    return others


def _split(text: str | None, line: int, name: str) -> Split | None:
    if text and text.lower() not in SPLIT_NAMES:
        raise PainterError(
            f"Line {line} of {name} has the split '{text}'.",
            "Use train, val or test, or pass --column split= to have painter draw the split.",
        )
    return SPLIT_NAMES[text.lower()] if text else None
