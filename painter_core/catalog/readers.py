"""Recognising what kind of catalog a source is, and reading it."""

import posixpath
from contextlib import suppress
from dataclasses import replace

from painter_core.catalog import artgan, kaggle
from painter_core.catalog.layouts import read_layout, recognise_layout
from painter_core.catalog.locating import locate_files
from painter_core.catalog.names import parse_name
from painter_core.catalog.records import Catalog, ReadOptions, Record
from painter_core.catalog.sheets import SUFFIXES, NoHeaderError
from painter_core.catalog.tables import may_be_catalog, read_table
from painter_core.errors import PainterError, UsageError
from painter_core.images.folders import has_image_suffix, list_files, only_images, require
from painter_core.images.locations import parent
from painter_core.images.sources import File, find_file


def read_catalog(source: str, options: ReadOptions) -> Catalog:
    for location in options.images:
        require(location)
    catalog = _read(source, options)
    if not catalog.records:
        raise PainterError(
            f"{source} holds no works.",
            "Give a catalog file, or a folder with a folder of images for each artist.",
        )
    return _without_repeats(catalog)


def _read(source: str, options: ReadOptions) -> Catalog:
    file, chosen = find_file(source), options.format
    if file and file.suffix != ".zip":
        if artgan.list_name(file):
            raise UsageError(f"{file.path} is one of the ArtGAN lists.", "Give their folder.")
        if has_image_suffix(file.name) or file.suffix in {".xls", ".ods", ".numbers"}:
            raise UsageError(
                f"painter does not read catalogs from {file.suffix} files.",
                "Give a CSV, TSV or xlsx file, or a folder of images.",
            )
        return _table(file, file.root, options)

    files = list_files(source)
    if chosen == "artgan" or (chosen is None and any(map(artgan.list_name, files))):
        records = artgan.read_artgan(files, options.encoding)
        return Catalog(
            "artgan", records, locate_files(_paths(records), source, options.images or [source])
        )
    images = {image.path: image for image in only_images(files)}
    if chosen in {None, "table", "kaggle"} and (
        catalog := _table_within(source, files, bool(images), options)
    ):
        return catalog
    if chosen in {"table", "kaggle"}:
        raise UsageError(f"There is no catalog file in {source}.", "Give the file itself.")
    if not images:
        return Catalog("folders", [], {})
    layout = chosen or recognise_layout(source, list(images))
    return Catalog(layout, read_layout(layout, list(images)), images)


def _table_within(
    source: str, files: list[File], has_images: bool, options: ReadOptions
) -> Catalog | None:
    """The catalog file at the top of a folder or archive, if it has one."""
    for name in kaggle.CATALOGS:
        if any(file.name == name for file in files) and not find_file(source):
            return _read(f"{source}/{name}", options)
    top = min((file.name.count("/") for file in files), default=0)
    tables = [
        file
        for file in files
        if file.suffix in SUFFIXES
        and file.name.count("/") == top <= bool(find_file(source))
        # painter's own suggestions must never come back as labels unasked.
        and not posixpath.basename(file.name).startswith(("attributions", "~$"))
    ]
    if len(tables) == 1 and not has_images:
        return _table(tables[0], parent(source) if find_file(source) else source, options)
    found = {}
    for table in tables:
        # Among images, a text file is more likely a sidecar than a catalog.
        if table.suffix != ".txt" and may_be_catalog(table, options):
            with suppress(NoHeaderError):
                found[table.path] = _table(table, source, options)
    if len(found) > 1:
        raise PainterError(
            f"{source} holds several catalogs: {', '.join(found)}.", "Give one of them."
        )
    return next((replace(c, notes=[f"Read {name}.", *c.notes]) for name, c in found.items()), None)


def _table(file: File, beside: str, options: ReadOptions) -> Catalog:
    records, header, notes = read_table(file, options)
    paths = _paths(records)
    if options.format == "kaggle" or (options.format is None and kaggle.is_kaggle(header, records)):
        files = kaggle.files_by_name(options.images or kaggle.parts_beside(beside))
        files = locate_files((p for p in paths if p not in files), beside, options.images) | files
        return Catalog("kaggle", records, files, notes + kaggle.notes_on(records))
    return Catalog("table", records, locate_files(paths, beside, options.images), notes)


def _paths(records: list[Record]) -> list[str]:
    return [record.path for record in records]


def _without_repeats(catalog: Catalog) -> Catalog:
    """A path is one work. Listed under two artists, it belongs to neither."""
    records: dict[str, Record] = {}
    repeats = []
    for record in catalog.records:
        first = records.setdefault(record.path, record)
        if first is not record:
            names = [parse_name(listed.artist) for listed in (first, record) if listed.artist]
            disputed = len({(name.qualifier, name.key) for name in names}) > 1
            repeats.append((record, disputed))
            split = "test" if "test" in (first.split, record.split) else first.split
            records[record.path] = replace(
                first if first.artist else record, disputed=first.disputed or disputed, split=split
            )
    return replace(catalog, records=list(records.values()), repeats=repeats)
