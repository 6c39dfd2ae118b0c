"""Handing work to the work pools' workers."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Any, cast
from uuid import UUID

from prefect import get_client
from prefect.client.schemas import FlowRun
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.runtime import deployment as this_deployment
from prefect.states import Cancelled, Cancelling

from painter_core import jobs
from painter_core.errors import PainterError
from painter_core.jobs import Job
from painter_core.workspace import open_workspace

POOLS = ("cpu", "gpu")

_POLL_SECONDS = 1
_SECONDS_TO_START = 300


def has_server() -> bool:
    """Whether there is a lasting server, which may have workers and a UI."""
    return bool(os.environ.get("PREFECT_API_URL")) and "PAINTER_TEMPORARY_SERVER" not in os.environ


def live_workers(pool: str) -> int:
    """Counts recent heartbeats, because a pool reads READY long after its last worker has died."""
    with get_client(sync_client=True) as client:
        try:
            client.read_work_pool(pool)
        except ObjectNotFound:
            return 0
        workers = client.read_workers_for_work_pool(pool)
    now = datetime.now(UTC)
    return sum(
        (now - worker.last_heartbeat_time).total_seconds()
        < (worker.heartbeat_interval_seconds or 30) + 15
        for worker in workers
        if worker.last_heartbeat_time and worker.status == "ONLINE"
    )


def no_worker(pool: str) -> PainterError:
    return PainterError(
        f"The {pool} work pool has no live worker.",
        f"Run `painter deploy` if you have not, and start one with `painter worker {pool}` "
        f"(or `prefect worker start --pool {pool}`).",
    )


def run_on_pool(
    deployment: str, pool: str, runs: list[dict[str, Any]]
) -> list[PainterError | None]:
    """Run a deployment with each set of parameters, and say why any failed. None is left behind."""
    if runs and not live_workers(pool):
        raise no_worker(pool)
    with ExitStack() as stack:
        children = [
            stack.enter_context(_submitted(deployment, r, stop_if_running=True)) for r in runs
        ]
        return [_await(child, deployment, pool) for child in children]


def _await(child: UUID, deployment: str, pool: str) -> PainterError | None:
    while (state := _read(child).state) is None or not state.is_final():
        if state and not state.is_running() and not live_workers(pool):
            raise no_worker(pool)
        waited = (datetime.now(UTC) - state.timestamp).total_seconds() if state else 0
        if state and state.is_pending() and waited > _SECONDS_TO_START:
            raise PainterError(f"A worker took {deployment} but never started it.", "Try again.")
        time.sleep(_POLL_SECONDS)
    reason = re.sub(r"^Flow run encountered an exception: \w+: ", "", state.message or "")
    return None if state.is_completed() else PainterError(f"{deployment} {state.name}: {reason}")


@contextmanager
def helpers(job: Job) -> Iterator[None]:
    """Invite each other live worker to take parts of a job. Nobody waits for them to accept."""
    with ExitStack() as stack:
        spare = jobs.parts_left(open_workspace(), job) - 1 if has_server() else 0
        # Embedding reads only the store; a folder may be out of a GPU machine's sight.
        for pool in ("gpu", "cpu") if job.kind == "embed" else ("cpu",):
            own = pool == "cpu" and this_deployment.id is not None
            for _ in range(min(spare, live_workers(pool) - own) if spare > 0 else 0):
                stack.enter_context(_submitted(f"share-job/{pool}", {"job": job.model_dump()}))
                spare -= 1
        yield


@contextmanager
def _submitted(
    deployment: str, parameters: dict[str, Any], *, stop_if_running: bool = False
) -> Iterator[UUID]:
    try:
        run = cast(FlowRun, run_deployment(deployment, parameters=parameters, timeout=0))
    except ObjectNotFound:
        raise PainterError(
            f"There is no deployment {deployment}.", "Run `painter deploy`."
        ) from None
    try:
        yield run.id
    finally:
        state, message = _read(run.id).state, "Its parent no longer needs it."
        with get_client(sync_client=True) as client:
            if state and state.is_scheduled():
                client.set_flow_run_state(run.id, Cancelled(message=message), force=True)
            elif state and not state.is_final() and stop_if_running:
                ending = Cancelling if state.is_running() else Cancelled
                client.set_flow_run_state(run.id, ending(message=message), force=True)


def _read(run: UUID) -> FlowRun:
    with get_client(sync_client=True) as client:
        return client.read_flow_run(run)
