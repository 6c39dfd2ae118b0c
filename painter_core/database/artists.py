"""Artists, the spellings that works use for them, and aliases."""

from collections.abc import Mapping

import sqlalchemy as sa

from painter_core.catalog.artists import Artist
from painter_core.database.schema import artist_aliases, artists, works
from painter_core.database.statements import upsert


def spellings(db: sa.Connection) -> dict[str, int | None]:
    """Every spelling in use, with the id of the artist that its works point at."""
    query = sa.select(works.c.artist_text, works.c.artist_id).distinct()
    return {row.artist_text: row.artist_id for row in db.execute(query) if row.artist_text}


def aliases(db: sa.Connection) -> dict[str, str]:
    return {row.alias: row.artist for row in db.execute(sa.select(artist_aliases))}


def save_aliases(db: sa.Connection, pairs: Mapping[str, str]) -> None:
    rows = ({"alias": alias, "artist": artist} for alias, artist in pairs.items())
    upsert(db, artist_aliases, rows, update=["artist"])


def save(db: sa.Connection, resolved: Mapping[str, Artist]) -> dict[str, int]:
    """Store the artists, point stored works at them, and return each spelling's artist id."""
    stored = {Artist(row.key, row.name) for row in db.execute(sa.select(artists))}
    changed = sorted(set(resolved.values()) - stored)
    upsert(db, artists, (artist._asdict() for artist in changed), on=["key"], update=["name"])
    by_key = {row.key: row.id for row in db.execute(sa.select(artists))}
    ids = {text: by_key[artist.key] for text, artist in resolved.items()}
    for text, artist_id in spellings(db).items():
        if ids.get(text) != artist_id:
            moved = works.update().where(works.c.artist_text == text)
            db.execute(moved.values(artist_id=ids.get(text)))
    return ids


def drop_unused(db: sa.Connection) -> None:
    db.execute(artists.delete().where(~sa.exists().where(works.c.artist_id == artists.c.id)))
