"""Collections and their works."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Literal, NamedTuple

import sqlalchemy as sa

from painter_core.database.schema import artists, collections, works
from painter_core.database.statements import among, upsert
from painter_core.datasets.splits import Split

Status = Literal["ready", "missing", "unreadable", "removed"]


@dataclass(frozen=True, slots=True)
class WorkRow:
    """What ingest writes about a work."""

    path: str
    source: str
    """The fingerprint of the source that listed it last."""
    artist_text: str | None
    artist_id: int | None
    qualifier: str | None
    title: str | None
    date: str | None
    year: int | None
    style: str | None
    genre: str | None
    listed_split: Split | None
    extra: dict[str, str] | None
    status: Status
    error: str | None
    sha256: str | None
    stamp: str | None


class Work(NamedTuple):
    """A work that has an image, as training and evaluation see it."""

    id: int
    collection: str
    path: str
    sha256: str
    artist: str | None
    qualifier: str | None
    style: str | None
    genre: str | None
    listed_split: Split | None
    title: str | None


class ArtistCount(NamedTuple):
    artist: str | None
    qualifier: str | None
    works: int
    with_image: int


_WRITTEN = tuple(field.name for field in fields(WorkRow))


def collection_sources(db: sa.Connection) -> dict[str, str]:
    query = sa.select(collections.c.name, collections.c.source).order_by(collections.c.id)
    return {row.name: row.source for row in db.execute(query)}


def save_collection(db: sa.Connection, name: str, source: str) -> int:
    upsert(db, collections, [{"name": name, "source": source}], on=["name"], update=["source"])
    found = db.execute(sa.select(collections.c.id).where(collections.c.name == name))
    return int(found.scalar_one())


def rows_of(db: sa.Connection, collection: str) -> dict[str, WorkRow]:
    query = (
        sa.select(*works.c[_WRITTEN])
        .join_from(works, collections)
        .where(collections.c.name == collection)
        .execution_options(yield_per=5000)
    )
    return {row.path: WorkRow(*row) for row in db.execute(query)}


def save(db: sa.Connection, collection_id: int, rows: Iterable[WorkRow]) -> None:
    values = (
        {name: getattr(row, name) for name in _WRITTEN} | {"collection_id": collection_id}
        for row in rows
    )
    upsert(db, works, values, on=["collection_id", "path"], update=[*_WRITTEN, "updated_at"])


def retire(db: sa.Connection, collection_id: int, paths: Sequence[str]) -> None:
    statement = works.update().where(works.c.collection_id == collection_id)
    for some in among(works.c.path, paths):
        db.execute(statement.where(some).values(status="removed"))


def failures(db: sa.Connection, collection: str) -> list[tuple[str, str, str]]:
    """The status, path and reason of each missing or unreadable work."""
    query = sa.select(*works.c["status", "path", "error"]).join_from(works, collections)
    failed = query.where(
        collections.c.name == collection, works.c.status.in_(["missing", "unreadable"])
    )
    return [(row.status, row.path, row.error) for row in db.execute(failed)]


def artist_counts(db: sa.Connection, collection: str) -> list[ArtistCount]:
    query = (
        sa.select(artists.c.name, works.c.qualifier, sa.func.count(), sa.func.count(works.c.sha256))
        .select_from(works.join(collections).outerjoin(artists))
        .where(collections.c.name == collection, works.c.status != "removed")
        .group_by(artists.c.name, works.c.qualifier)
    )
    found = (ArtistCount._make(row) for row in db.execute(query))
    return sorted(found, key=lambda row: (-row.works, row.artist or "", row.qualifier or ""))


def with_images(db: sa.Connection) -> list[Work]:
    query = (
        sa.select(
            works.c.id,
            collections.c.name,
            *works.c["path", "sha256"],
            artists.c.name,
            *works.c["qualifier", "style", "genre", "listed_split", "title"],
        )
        .select_from(works.join(collections).outerjoin(artists))
        .where(works.c.sha256.is_not(None), works.c.status != "removed")
        .order_by(works.c.id)
    )
    return [Work._make(row) for row in db.execute(query)]
