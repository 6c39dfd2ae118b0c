"""The mark that pairs this database with its store."""

from typing import NamedTuple

import sqlalchemy as sa

from painter_core.database.schema import installation


class Installation(NamedTuple):
    id: str
    store_url: str


def find(db: sa.Connection) -> Installation | None:
    row = db.execute(sa.select(installation.c.id, installation.c.store_url)).first()
    return Installation(*row) if row else None


def add(db: sa.Connection, mark: str, store_url: str) -> Installation:
    db.execute(installation.insert().values(id=mark, store_url=store_url))
    return Installation(mark, store_url)
