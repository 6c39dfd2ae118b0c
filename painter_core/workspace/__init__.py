"""The database and the object store of one installation, opened together."""

import uuid
from dataclasses import dataclass
from functools import cache

from painter_core.database import installation
from painter_core.database.connection import Database
from painter_core.errors import PainterError
from painter_core.settings import Settings, read_settings
from painter_core.storage.objects import ObjectStore, open_store


@dataclass(frozen=True, eq=False)
class Workspace:
    settings: Settings
    database: Database
    store: ObjectStore


def open_workspace(settings: Settings | None = None) -> Workspace:
    """Connect, migrate the schema if it is behind, and check that the two parts belong together."""
    return _open(settings or read_settings())


def database_of(settings: Settings) -> Database:
    return Database(settings.database_url or f"sqlite:///{settings.home / 'painter.db'}")


def store_of(settings: Settings) -> ObjectStore:
    return open_store(settings.storage_url or str(settings.home / "store"))


@cache
def _open(settings: Settings) -> Workspace:
    database, store = database_of(settings), store_of(settings)
    database.migrate()
    _pair(database, store)
    return Workspace(settings, database, store)


def _pair(database: Database, store: ObjectStore) -> None:
    """Refuse a store that this database's rows do not point into."""
    with database.read() as db:
        paired = installation.find(db)
    if paired is None:
        mark = uuid.uuid4().hex
        store.write(f"installations/{mark}", b"painter\n")
        with database.write() as db:
            paired = installation.find(db) or installation.add(db, mark, store.url)
    if store.read(f"installations/{paired.id}") is None:
        raise PainterError(
            f"The store {store.url} does not hold this database's objects.",
            f"Set PAINTER_STORAGE_URL to {paired.store_url}, or to a complete copy of it.",
        )
