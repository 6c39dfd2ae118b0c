"""Where in which shard each stored value lies."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from painter_core.database.schema import shard_entries, shards
from painter_core.database.statements import among, upsert
from painter_core.identity import StoredObject


class Entry(NamedTuple):
    image: str
    start: int
    length: int
    checksum: str


def add(db: sa.Connection, kind: str, shard: StoredObject, entries: Sequence[Entry]) -> None:
    upsert(db, shards, [shard.model_dump()])
    shard_id = db.scalar(sa.select(shards.c.id).where(shards.c.key == shard.key))
    upsert(db, shard_entries, ({"kind": kind, "shard_id": shard_id} | e._asdict() for e in entries))


_HOLDS = sa.select(shard_entries.c.start).filter_by(
    kind=sa.bindparam("kind"), image=sa.bindparam("image")
)


def holds(db: sa.Connection, kind: str, image: str) -> bool:
    """Asked for every file that is read, so its statement is built once."""
    return db.scalar(_HOLDS, {"kind": kind, "image": image}) is not None


def held(db: sa.Connection, kind: str, images: Sequence[str]) -> set[str]:
    query = sa.select(shard_entries.c.image).where(shard_entries.c.kind == kind)
    return {
        image
        for some in among(shard_entries.c.image, images)
        for image in db.scalars(query.where(some))
    }


def locate(db: sa.Connection, kind: str, images: Sequence[str]) -> Iterator[tuple[str, Entry]]:
    query = (
        sa.select(shards.c.key, *shard_entries.c[Entry._fields])
        .join_from(shard_entries, shards)
        .where(shard_entries.c.kind == kind)
    )
    for some in among(shard_entries.c.image, images):
        for key, *entry in db.execute(query.where(some)):
            yield key, Entry(*entry)


def forget(db: sa.Connection, key: str) -> None:
    shard_id = db.scalar(sa.select(shards.c.id).where(shards.c.key == key))
    db.execute(shard_entries.delete().where(shard_entries.c.shard_id == shard_id))
    db.execute(shards.delete().where(shards.c.id == shard_id))
