"""Prefect servers and workers as local processes."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from deployments.environment import QUIET, set_defaults
from painter_core.errors import PainterError
from painter_core.settings import read_settings, relative_locations

_PREFECT = [sys.executable, "-P", "-m", "prefect"]
_SECONDS_TO_START = 120
_SECONDS_TO_STOP = 15


class Serving(BaseModel):
    ui: str
    api: str
    logs: str

    def summary(self) -> str:
        return (
            f"The UI is at {self.ui}, and the logs are in {self.logs}.\n"
            f"In another terminal: export PREFECT_API_URL={self.api}\nPress Ctrl-C to stop."
        )


def _worker_command(pool: str, limit: int) -> list[str]:
    options = ["--pool", pool, "--limit", str(limit), "--type", "process"]
    return [*_PREFECT, "worker", "start", *options, "--install-policy", "never"]


def _environment() -> dict[str, str]:
    prompt = {"PREFECT_WORKER_QUERY_SECONDS": "2", "PREFECT_WORKER_HEARTBEAT_SECONDS": "10"}
    logging = {name: value for name, value in os.environ.items() if QUIET.get(name) != value}
    return prompt | logging | relative_locations()


def become_worker(pool: str, limit: int) -> None:
    os.execve(sys.executable, _worker_command(pool, limit), _environment())


class LocalService:
    """A server on loopback and a worker for each pool, all stopped when the block ends."""

    def __init__(self) -> None:
        self._processes: dict[Path, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        processes = list(self._processes.values())
        _stop(processes[1:])  # the workers first, so that they can tell the server
        _stop(processes[:1])
        return kind is KeyboardInterrupt

    def start(self, port: int, nightly_at: str, timezone: str) -> Serving:
        from painter_core.workspace import open_workspace

        open_workspace()
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            raise PainterError(
                f"Cannot listen on port {port}: {error.strerror}.", "Choose another with --port."
            ) from error
        home, address = read_settings().home, f"http://127.0.0.1:{port}"
        (home / "logs").mkdir(parents=True, exist_ok=True)
        os.environ["PREFECT_API_URL"] = f"{address}/api"
        set_defaults(
            {
                "PREFECT_HOME": str(home / "prefect"),
                "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "cache" / "prefect-ui"),
                "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
                # Otherwise any web page open in the user's browser could start runs.
                "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"{address},http://localhost:{port}",
            }
        )
        server = [*_PREFECT, "server", "start", "--host", "127.0.0.1", "--port", str(port)]
        self._launch(home / "logs" / "server.log", server)

        from deployments.checks import check_server
        from deployments.registration import register
        from tasks.pools import POOLS, live_workers

        self._until(check_server)
        register(nightly_at, timezone)
        # Two at once, so that a training that waits for the gpu pool does not hold up the rest.
        self._launch(home / "logs" / "cpu.log", _worker_command("cpu", 2))
        self._launch(home / "logs" / "gpu.log", _worker_command("gpu", 1))
        self._until(lambda: all(map(live_workers, POOLS)))
        return Serving(ui=address, api=f"{address}/api", logs=str(home / "logs"))

    def wait(self) -> None:
        while True:
            self._pause()

    def _launch(self, log: Path, command: list[str]) -> None:
        with log.open("ab") as file:
            self._processes[log] = subprocess.Popen(
                command,
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )

    def _until(self, ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + _SECONDS_TO_START
        while time.monotonic() < deadline:
            with suppress(PainterError):
                if ready():
                    return
            self._pause()
        raise PainterError("Prefect did not start in time.", f"See {next(iter(self._processes))}.")

    def _pause(self) -> None:
        time.sleep(0.5)
        for log, process in self._processes.items():
            if process.poll() is not None:
                raise PainterError(f"The {log.stem} process has stopped.", f"See {log}.")


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.send_signal(signal.SIGTERM)
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_STOP)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # whatever it had started
        process.wait()
