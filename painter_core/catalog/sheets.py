"""Finding a header and its rows in a CSV, TSV or xlsx file, as people save them."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice

from painter_core.catalog.records import ReadOptions
from painter_core.errors import PainterError, UsageError
from painter_core.images.folders import has_image_suffix
from painter_core.images.sources import File, source_at

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")

Rows = Iterator[tuple[int, list[str]]]
"""Each row's line number and cells."""

_LINES_ABOVE_HEADER = 50
_MOST_BYTES = 2**30


class NoHeaderError(PainterError):
    """The file is readable, but is not the kind of table that was looked for."""


@dataclass(frozen=True)
class Sheet:
    name: str
    header: list[str]
    rows: Rows


def read_bytes(file: File) -> bytes:
    if file.size > _MOST_BYTES:
        raise PainterError(f"{file.path} is over 1 GiB.", "Split it into several catalogs.")
    try:
        with source_at(file.root).open(file.name) as stream:
            return stream.read()
    except OSError as error:
        raise PainterError(f"Cannot read {file.path}: {error.strerror}.", "Check it.") from error


def read_text(file: File, encoding: str) -> str:
    data = read_bytes(file)
    fix = (
        "Save it as CSV UTF-8 or xlsx, or name its encoding: --encoding cp1252 for Excel's CSV "
        "in western Europe and the Americas, --encoding utf-16 for its Unicode Text."
    )
    try:
        text = data.decode(encoding)
    except LookupError:
        raise UsageError(f"There is no encoding '{encoding}'.", fix) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise PainterError(f"Line {line} of {file.path} is not {encoding} text.", fix) from None
    if "\0" in text:
        raise PainterError(f"{file.path} is not {encoding} text.", fix)
    return text.lstrip("\ufeff").rstrip("\x1a")


def read_sheet(
    file: File, options: ReadOptions, is_header: Callable[[list[str]], bool], wanted: str
) -> Sheet:
    """The table under the first row that `is_header`. `wanted` is the fix if there is none."""
    workbook = file.suffix in {".xlsx", ".xlsm"}
    found, first_line = [], None
    for name, rows in _worksheets(file, options) if workbook else _dialects(file, options):
        for _, cells in islice(rows, _LINES_ABOVE_HEADER):
            first_line = first_line or ", ".join(cells)[:200]
            if is_header(cells):
                found.append(Sheet(name, cells, _checked(name, cells, rows)))
                break
        if found and not workbook:
            break
    if not found:
        start = f"It starts with: {first_line}" if first_line else "It is empty."
        raise NoHeaderError(f"{file.path} has no header row that painter knows. {start}", wanted)
    if len(found) > 1:
        names = "; ".join(sheet.name for sheet in found)
        raise PainterError(
            f"Several sheets hold a table: {names}.", "Choose one with --sheet NAME."
        )
    return found[0]


def _dialects(file: File, options: ReadOptions) -> Iterator[tuple[str, Rows]]:
    text = read_text(file, options.encoding)
    return ((file.path, _csv_rows(file.path, text, delimiter)) for delimiter in ",;\t|")


def _csv_rows(name: str, text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            # A quote that is never closed swallows whole rows, delimiters and all.
            if reader.line_num > line and (text_rows := _swallowed(cells, delimiter)):
                raise csv.Error(f"a quote runs on over {text_rows} more rows")
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise PainterError(
            f"Line {line} of {name} is broken: {error}.", "Check its quotes."
        ) from None


def _swallowed(cells: Iterable[str], delimiter: str) -> int:
    """How many lines inside these cells look like rows of their own, with an image's name."""
    inner = (line for cell in cells for line in cell.split("\n")[1:] if delimiter in line)
    return sum(any(map(has_image_suffix, line.split(delimiter))) for line in inner)


def _worksheets(file: File, options: ReadOptions) -> Iterator[tuple[str, Rows]]:
    import openpyxl

    data = io.BytesIO(read_bytes(file))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(data).infolist()) > _MOST_BYTES:
            raise ValueError("it unpacks to over 1 GiB")
        book = openpyxl.load_workbook(data, read_only=True, data_only=True)
        if options.sheet and options.sheet not in book.sheetnames:
            raise UsageError(f"There is no sheet '{options.sheet}'.", f"It has: {book.sheetnames}")
        for sheet in [book[options.sheet]] if options.sheet else book.worksheets:
            sheet.reset_dimensions()  # some programs declare the wrong size
            rows = [list(map(_cell_text, row)) for row in sheet.iter_rows(values_only=True)]
            yield f"{file.path}, sheet {sheet.title}", enumerate(rows, 1)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise PainterError(
            f"Cannot read {file.path}: {error}.", "Save it again as xlsx."
        ) from error


def _cell_text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else str(value).strip()


def _checked(name: str, header: list[str], rows: Rows) -> Rows:
    """Rows as long as the header, without the empty ones and repeats of the header."""
    width = len(header)
    for line, cells in rows:
        if any(cells[width:]):
            raise PainterError(
                f"Line {line} of {name} has {len(cells)} cells, and its header has {width}.",
                "Put quotes around a value that holds the separator, or name every column.",
            )
        if any(cells) and cells != header:
            yield line, cells[:width] + [""] * (width - len(cells))
