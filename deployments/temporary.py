"""A temporary Prefect server for one command.

Prefect can start one itself, but that one outlives a killed command, shares its SQLite file with
other commands, and starts only after Prefect has been imported. This one ends with its parent, has
a file of its own, and starts while the parent is still importing.
"""

import asyncio
import multiprocessing
import os
import shutil
import signal
import socket
import sqlite3
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from deployments.environment import collect_rarely


@contextmanager
def temporary_server() -> Iterator[None]:
    """Point this process at a new server. Call it before Prefect is imported."""
    folder = tempfile.mkdtemp(prefix="painter-prefect-")
    # The socket listens from now on, so early requests wait for the server instead of failing.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        os.environ["PREFECT_HOME"] = folder
        process = multiprocessing.get_context("spawn").Process(
            target=_serve, args=(listener, folder)
        )
        process.start()
        os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    os.environ["PAINTER_TEMPORARY_SERVER"] = "1"
    os.environ["PREFECT_LOGGING_TO_API_ENABLED"] = "false"
    os.environ["NO_PROXY"] = os.environ["no_proxy"] = ",".join(
        filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"])
    )
    try:
        yield
    finally:
        if events := sys.modules.get("prefect.events.worker"):
            events.EventsWorker.drain_all(timeout=2)
        process.kill()
        process.join()
        shutil.rmtree(folder, ignore_errors=True)


def _serve(listener: socket.socket, folder: str) -> None:
    # A signal to the whole group is for the parent, which still has a state to report here.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    collect_rarely()
    threading.Thread(target=_end_with_parent, args=(folder,), daemon=True).start()
    file = Path(folder, "prefect.db")
    os.environ.update(
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{file}",
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_SERVER_UI_ENABLED="false",
        PREFECT_LOGGING_LEVEL="CRITICAL",
        PREFECT_SERVER_LOGGING_LEVEL="CRITICAL",
    )
    import logging

    import uvicorn
    from prefect.server.api.server import create_app

    logging.disable()
    _create_database(file)
    config = uvicorn.Config(create_app(ephemeral=True, final=True), log_level="critical")
    # Off the main thread uvicorn leaves Ctrl-C to the parent, which still has a state to report.
    server = threading.Thread(target=uvicorn.Server(config).run, args=([listener],))
    server.start()
    server.join()


def _create_database(file: Path) -> None:
    """Prefect's migrations take seconds, so an empty migrated database is kept to copy from."""
    from prefect import __version__
    from prefect.server.database import provide_database_interface

    from painter_core.settings import read_settings
    from painter_core.storage.files import atomic_file

    empty = read_settings().home / "cache" / f"prefect-{__version__}.db"
    if empty.exists():
        shutil.copyfile(empty, file)
        return
    asyncio.run(provide_database_interface().create_db())
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with suppress(OSError), atomic_file(empty) as copy:
        copy.write(file.read_bytes())


def _end_with_parent(folder: str) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)
