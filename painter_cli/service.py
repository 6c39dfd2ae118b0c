"""The commands for running painter as a service."""

from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from painter_cli import options
from painter_cli.terminal import execute
from painter_core.reports.text import table

app = Typer()

NightlyAt = Annotated[str, Option(metavar="HH:MM", help="When the nightly evaluation runs.")]
Timezone = Annotated[str, Option(metavar="ZONE", help="The zone of that time, like Europe/Paris.")]


@app.command()
def deploy(
    nightly_at: NightlyAt = "02:00",
    timezone: Timezone = "UTC",
    crashed_after: Annotated[
        int, Option(min=35, metavar="SECONDS", help="Silence after which a run counts as crashed.")
    ] = 100,
    json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Register the work pools, deployments, schedule and automations on a Prefect server."""

    def action() -> Any:
        from deployments.registration import register

        return register(nightly_at, timezone, crashed_after)

    execute(action, lambda result: result.summary(), json, verbose)


@app.command()
def up(
    port: Annotated[int, Option(min=1, max=65535, metavar="N")] = 4200,
    nightly_at: NightlyAt = "02:00",
    timezone: Timezone = "UTC",
    json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Run a local Prefect server and a worker for each pool, until Ctrl-C."""
    from deployments.local import LocalService

    def start() -> Any:
        return service.start(port, nightly_at, timezone)

    with LocalService() as service:
        execute(start, lambda result: result.summary(), json, verbose)
        execute(service.wait, lambda _: "", as_json=False, verbose=verbose)


@app.command()
def worker(
    pool: Annotated[Literal["cpu", "gpu"], Argument(help="The work pool to serve.")],
    limit: Annotated[int, Option(min=1, metavar="N", help="How many runs at once.")] = 1,
    json: options.Json = False,
) -> None:
    """Run a Prefect worker with painter's settings, until Ctrl-C."""

    def check() -> dict[str, Any]:
        from deployments.checks import check_server, require_server
        from painter_core.workspace import open_workspace

        require_server()
        return {"pool": pool, "server": check_server(), "store": open_workspace().store.url}

    execute(check, "Serving the {pool} pool of {server}.".format_map, json)
    from deployments.local import become_worker

    become_worker(pool, limit)


@app.command()
def doctor(json: options.Json = False, verbose: options.Verbose = False) -> None:
    """Check the database, the store, Prefect, the workers and the device."""

    def action() -> dict[str, Any]:
        from deployments.checks import run_checks

        checks = run_checks()
        return {"ok": all(check.ok for check in checks), "checks": checks}

    def summarise(result: dict[str, Any]) -> str:
        rows = [[c.name, "ok" if c.ok else "FAILED", c.detail] for c in result["checks"]]
        return table(["part", "state", ""], rows)

    if not execute(action, summarise, json, verbose)["ok"]:
        raise Exit(1)
