"""What `painter doctor` looks at."""

import os
import uuid
from collections.abc import Callable

from pydantic import BaseModel

from painter_core.errors import PainterError, UnavailableError
from painter_core.parallel import cores
from painter_core.settings import read_settings
from painter_core.workspace import database_of, open_workspace, store_of


class Check(BaseModel):
    name: str
    ok: bool
    detail: str


def run_checks() -> list[Check]:
    probes: dict[str, Callable[[], str]] = {
        "database": _database,
        "store": _store,
        "prefect": check_server,
        "workers": _workers,
        "device": _device,
    }
    checks: list[Check] = []
    for name, probe in probes.items():
        try:
            checks.append(Check(name=name, ok=True, detail=probe()))
            if name == "store" and checks[0].ok:
                open_workspace()
        except PainterError as error:
            checks = [check for check in checks if check.name != name]
            checks.append(Check(name=name, ok=False, detail=str(error)))
    return checks


def require_server() -> None:
    if not os.environ.get("PREFECT_API_URL"):
        raise PainterError(
            "This needs a Prefect server, and PREFECT_API_URL is not set.",
            "Set it, or run `painter up` for a local server and workers.",
        )


def check_server() -> str:
    if not os.environ.get("PREFECT_API_URL"):
        return "a temporary server for each command (PREFECT_API_URL is not set)"
    from prefect import get_client

    with get_client(sync_client=True) as client:
        url = client.api_url.copy_with(userinfo=b"")
        try:
            return f"{url}, version {client.api_version()}"
        except Exception as error:  # whatever went wrong, the server cannot be used
            raise UnavailableError(
                f"Cannot use the Prefect server at {url}: {str(error).partition(chr(10))[0]}.",
                "Start it, correct PREFECT_API_URL and PREFECT_API_AUTH_STRING, "
                "or unset PREFECT_API_URL to run without a server.",
            ) from error


def _database() -> str:
    database = database_of(read_settings())
    database.migrate()
    return database.url


def _store() -> str:
    store, key = store_of(read_settings()), f"probes/{uuid.uuid4().hex}"
    store.write(key, b"probe")
    echo = store.read(key)
    store.delete(key)
    if echo != b"probe":
        raise PainterError(f"{store.url} did not return what was written.", "Check the server.")
    return store.url


def _workers() -> str:
    from tasks.pools import POOLS, has_server, live_workers, no_worker

    if not has_server():
        return "none needed: everything runs in the command's own process"
    check_server()
    live = {pool: live_workers(pool) for pool in POOLS}
    if idle := [pool for pool, count in live.items() if not count]:
        raise no_worker(idle[0])
    return ", ".join(f"{count} in the {pool} pool" for pool, count in live.items())


def _device() -> str:
    from painter_core.embeddings.embedder import has_gpu, has_gpu_driver

    if not has_gpu_driver():
        return f"{cores()} CPU cores"
    import torch

    from painter_core.embeddings.device import gpu_fault

    if not has_gpu():
        return f"{cores()} CPU cores; torch cannot use a GPU ({gpu_fault() or 'it sees none'})"
    return f"{torch.cuda.get_device_name()}, with {cores()} CPU cores"
