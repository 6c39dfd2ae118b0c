"""Connections, transactions and migrations, alike on SQLite and Postgres."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.resources import files
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from painter_core.errors import PainterError, UnavailableError, UsageError

Connection = sa.Connection

REVISION = "0002"
VERSION_TABLE = "painter_schema_version"
_WRITE_LOCK = 0x7061696E746572  # "painter"


class Database:
    def __init__(self, url: str) -> None:
        parsed = _parse(url)
        self.url = parsed.set(query={}).render_as_string(hide_password=True)
        self._file = Path(parsed.database or "") if parsed.drivername == "sqlite" else None
        if self._file:
            arguments = {"timeout": 300, "isolation_level": None}
        else:
            arguments = {"connect_timeout": 5, "keepalives_idle": 15, "tcp_user_timeout": 60_000}
        self.engine = sa.create_engine(
            parsed, connect_args=arguments, max_overflow=-1, hide_parameters=True
        )
        if self._file:
            sa.event.listen(self.engine, "connect", _configure_sqlite)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            reason = str(error.orig).strip().partition("\n")[0]
            message = f"Cannot use the database {self.url}: {reason}."
            if self._file and type(error) in {sa.exc.OperationalError, sa.exc.DatabaseError}:
                fix = "Check the file, its folder's permissions and the free disk space."
                raise PainterError(message, fix) from error
            if isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError):
                fix = "Check that the server is running, and PAINTER_DATABASE_URL."
                raise UnavailableError(message, fix) from error
            if getattr(error.orig, "pgcode", None) == "42501":
                raise PainterError(message, "Make painter's role the database's owner.") from error
            raise

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction. Writers take turns, so what one reads holds until it commits."""
        with self.read() as connection:
            if self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # The timeout frees the lock if its holder's machine vanishes.
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '5min'")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITE_LOCK)))
            yield connection
            connection.commit()

    def migrate(self) -> None:
        try:
            if self._file:
                self._file.parent.mkdir(parents=True, exist_ok=True)
            # SQLite does not wait for its own lock while a new file switches to WAL.
            with FileLock(f"{self._file}.lock") if self._file else nullcontext():
                if self._revision() != REVISION:
                    self._upgrade()
        except OSError as error:
            raise PainterError(
                f"Cannot create the database {self.url}: {error.strerror}.",
                "Set PAINTER_HOME to a folder that you can write to.",
            ) from error

    def _revision(self) -> str | None:
        with self.read() as connection:
            if not sa.inspect(connection).has_table(VERSION_TABLE):
                return None
            table = sa.table(VERSION_TABLE, sa.column("version_num"))
            return connection.scalar(sa.select(table))

    def _upgrade(self) -> None:
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option("script_location", str(files("painter_sql")).replace("%", "%%"))
        with self.write() as connection:
            settings.attributes["connection"] = connection
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                raise PainterError(
                    f"The database {self.url} was made by a newer painter.", "Upgrade painter."
                ) from error


def _parse(url: str) -> sa.URL:
    fix = "Write it as postgresql://user:password@host:5432/name or sqlite:////path/painter.db."
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise UsageError("PAINTER_DATABASE_URL is not a database URL.", fix) from None
    backend = parsed.get_backend_name()
    if backend in {"postgres", "postgresql"}:
        return parsed.set(drivername="postgresql+psycopg2")
    if backend == "sqlite" and parsed.database not in {None, "", ":memory:"}:
        return parsed.set(drivername="sqlite")
    raise UsageError("PAINTER_DATABASE_URL names neither Postgres nor an SQLite file.", fix)


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")
