"""Bringing a catalog's works, and reduced copies of their images, into the workspace."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from painter_core.catalog.artists import resolve
from painter_core.catalog.collections import default_name
from painter_core.catalog.findings import Findings, inspect, write_report
from painter_core.catalog.names import parse_name
from painter_core.catalog.readers import read_catalog
from painter_core.catalog.records import Catalog, ReadOptions, Record
from painter_core.catalog.tables import read_aliases
from painter_core.database import artists, works
from painter_core.database.connection import Connection
from painter_core.database.works import WorkRow
from painter_core.identity import fingerprint
from painter_core.images.reading import Reading
from painter_core.images.sources import File, locate
from painter_core.images.stored import reduced_shelf, store_images
from painter_core.reports.text import counts, lines
from painter_core.workspace import Workspace


class Ingested(BaseModel):
    """Every row counts as one of added, updated, unchanged, missing and unreadable."""

    collection: str
    format: str
    rows: int
    artists: int
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    missing: int = 0
    unreadable: int = 0
    removed: int = 0
    duplicates: int = 0
    conflicts: int = 0
    unlabelled: int = 0
    """Works with no artist, or a qualified one."""
    report: str | None = None
    notes: list[str] = []

    def summary(self) -> str:
        found = counts(self, "added", "updated", "unchanged", "missing", "unreadable", "removed")
        head = f"Collection {self.collection}: {self.rows:,} works by {self.artists:,} artists"
        remarks = counts(self, "duplicates", "conflicts", "unlabelled")
        return lines(
            f"{head} ({found}), read as {self.format}.",
            remarks and f"  Among them: {remarks}.",
            *self.notes,
            self.report and f"Ingest report: {self.report}",
        )


def ingest(
    workspace: Workspace,
    source: str,
    collection: str | None = None,
    options: ReadOptions | None = None,
    on_findings: Callable[[Findings], None] = lambda _: None,
) -> Ingested:
    """Images are stored as they are read; the works change in one transaction at the end."""
    options = options or ReadOptions()
    aliases = read_aliases(locate(options.aliases), options) if options.aliases else {}
    catalog = read_catalog(source, options)
    readings = _read_images(workspace, catalog, collection, source)
    with workspace.database.write() as db:
        artists.save_aliases(db, aliases)
        name = collection or default_name(source, works.collection_sources(db))
        result = _save(db, name, source, catalog, readings)
    found = inspect(workspace, name, catalog)
    result.duplicates, result.conflicts = found.count("duplicate"), found.count("conflict")
    result.unlabelled = sum(row.works for row in found.artists if row.qualifier or not row.artist)
    if result.missing == result.rows:
        result.notes.append("No image was found. Say where they are with --images LOCATION.")
    result.report = write_report(workspace, name, result.summary(), found)
    on_findings(found)
    return result


def _read_images(
    workspace: Workspace, catalog: Catalog, collection: str | None, source: str
) -> dict[File, Reading]:
    """Files that have not changed since the last ingest are not opened."""
    with workspace.database.read() as db:
        stored = works.rows_of(db, collection or default_name(source, works.collection_sources(db)))
    files = {r.path: catalog.files[r.path] for r in catalog.records if r.path in catalog.files}
    same = {
        file: row.sha256
        for path, file in files.items()
        if (row := stored.get(path)) and row.sha256 and row.stamp == file.stamp
    }
    lost = set(reduced_shelf(workspace).missing(list(same.values())))
    known = {file: Reading(image) for file, image in same.items() if image not in lost}
    return known | store_images(workspace, sorted(set(files.values()) - set(known)))


def _save(
    db: Connection, name: str, source: str, catalog: Catalog, readings: dict[File, Reading]
) -> Ingested:
    stored = works.rows_of(db, name)
    origin = fingerprint(source)
    collection_id = works.save_collection(db, name, source)
    spellings = {record.artist for record in catalog.records if record.artist}
    artist_ids = artists.save(
        db, resolve({*spellings, *artists.spellings(db)}, artists.aliases(db))
    )

    outcomes: Counter[str] = Counter()
    changed = []
    for record in catalog.records:
        file, before = catalog.files.get(record.path), stored.pop(record.path, None)
        image = _image_columns(file, readings[file] if file else None, before)
        row = _row(record, origin, artist_ids, image)
        outcomes[_outcome(row, before)] += 1
        if row != before:
            changed.append(row)
    works.save(db, collection_id, changed)
    # Another source under the same name adds to the collection; the same source replaces it.
    gone = [p for p, row in stored.items() if row.status != "removed" and row.source == origin]
    works.retire(db, collection_id, gone)
    artists.drop_unused(db)
    return Ingested(
        collection=name,
        format=catalog.format,
        rows=len(catalog.records),
        artists=len({artist_ids[text] for text in spellings if text in artist_ids}),
        removed=len(gone),
        notes=list(catalog.notes),
    ).model_copy(update=outcomes)


def _image_columns(
    file: File | None, reading: Reading | None, before: WorkRow | None
) -> dict[str, Any]:
    if file is None or reading is None:
        # The reduced copy from an earlier ingest stays in use: a drive may just be unplugged.
        image = before.sha256 if before else None
        return {"status": "missing", "error": "No such file.", "sha256": image, "stamp": None}
    if reading.error:
        return {"status": "unreadable", "error": reading.error, "sha256": None, "stamp": None}
    return {"status": "ready", "error": None, "sha256": reading.sha256, "stamp": file.stamp}


def _row(record: Record, origin: str, artist_ids: dict[str, int], image: dict[str, Any]) -> WorkRow:
    qualifier = parse_name(record.artist).qualifier if record.artist else None
    return WorkRow(
        path=record.path,
        source=origin,
        artist_text=record.artist,
        artist_id=artist_ids.get(record.artist or ""),
        qualifier="Disputed" if record.disputed else qualifier,
        title=record.title,
        date=record.date,
        year=record.year,
        style=record.style,
        genre=record.genre,
        listed_split=record.split,
        extra=record.extra,
        **image,
    )


def _outcome(row: WorkRow, before: WorkRow | None) -> str:
    if row.status != "ready":
        return row.status
    if before is None or before.status != "ready":
        return "added"
    return "unchanged" if replace(before, stamp=row.stamp, source=row.source) == row else "updated"
