"""What `painter deploy` registers. Doing it again updates what is there."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import available_timezones

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import StateType
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.events.actions import ChangeFlowRunState
from prefect.events.schemas.automations import AutomationCore, EventTrigger, Posture
from prefect.exceptions import ObjectAlreadyExists
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker
from pydantic import BaseModel

from deployments.checks import check_server, require_server
from deployments.environment import FOR_RUNS, TAG
from flows.attribute import attribute_folder
from flows.compare import compare_classifiers
from flows.fine_tune import fine_tune
from flows.ingest import ingest_catalog
from flows.nightly import evaluate_models
from flows.share import share_job
from flows.sweep import sweep_fine_tuning
from flows.train import train_model
from painter_core.errors import UsageError
from tasks.pools import POOLS

# The flow, the deployment's name, and its pool.
DEPLOYMENTS: list[tuple[Flow[..., Any], str, str]] = [
    (ingest_catalog, "default", "cpu"),
    (train_model, "default", "cpu"),
    (fine_tune, "gpu", "gpu"),
    (evaluate_models, "nightly", "cpu"),
    (attribute_folder, "default", "cpu"),
    (compare_classifiers, "default", "cpu"),
    (sweep_fine_tuning, "default", "cpu"),
    (share_job, "cpu", "cpu"),
    (share_job, "gpu", "gpu"),
]
CRASH_AUTOMATION = "painter: mark silent runs as crashed"


class Registered(BaseModel):
    pools: list[str]
    deployments: list[str]
    nightly: str
    automations: list[str]

    def summary(self) -> str:
        return (
            f"Work pools: {', '.join(self.pools)}\nDeployments: {', '.join(self.deployments)}\n"
            f"The nightly evaluation runs at {self.nightly}."
        )


def register(nightly_at: str, timezone: str, crashed_after: int = 100) -> Registered:
    schedule = _daily(nightly_at, timezone)
    require_server()
    check_server()
    with get_client(sync_client=True) as client:
        for pool in POOLS:
            _create_pool(client, pool)
        _save(client, _crash_automation(crashed_after))
    for flow, name, pool in DEPLOYMENTS:
        deployment: Any = flow.to_deployment(
            name,
            work_pool_name=pool,
            schedule=schedule if flow is evaluate_models else None,
            tags=[TAG],
            job_variables={"env": FOR_RUNS},
            # By module, so that a worker runs its own installed copy and needs no checkout.
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        deployment.apply()
    return Registered(
        pools=list(POOLS),
        deployments=[f"{flow.name}/{name}" for flow, name, _ in DEPLOYMENTS],
        nightly=f"{nightly_at} {timezone}",
        automations=[CRASH_AUTOMATION],
    )


def _daily(at: str, timezone: str) -> Schedule:
    try:
        time = datetime.strptime(at, "%H:%M")
    except ValueError:
        raise UsageError(f"'{at}' is not a time.", "Write it like 02:00.") from None
    if timezone not in available_timezones():
        raise UsageError(f"'{timezone}' is not a time zone.", "Write it like Europe/Paris.")
    return Cron(f"{time.minute} {time.hour} * * *", timezone=timezone, slug="nightly")


def _create_pool(client: SyncPrefectClient, name: str) -> None:
    """Through the client, because Prefect's command line makes the server call GitHub."""
    template = ProcessWorker.get_default_base_job_template()
    with suppress(ObjectAlreadyExists):  # an operator's limits and variables stay as they are
        client.create_work_pool(
            WorkPoolCreate(name=name, type="process", base_job_template=template)
        )


def _crash_automation(seconds: int) -> AutomationCore:
    """A run whose worker and process die together has nobody left to report it."""
    endings = ("heartbeat", "Completed", "Failed", "Cancelled", "Crashed", "TimedOut")
    trigger = EventTrigger(
        match={"prefect.resource.id": "prefect.flow-run.*"},
        match_related={"prefect.resource.role": "tag", "prefect.resource.id": f"prefect.tag.{TAG}"},
        after={"prefect.flow-run.heartbeat"},
        expect={f"prefect.flow-run.{ending}" for ending in endings},
        for_each={"prefect.resource.id"},
        posture=Posture.Proactive,
        within=timedelta(seconds=seconds),
    )
    message = f"No heartbeat for {seconds} s. Run it again: finished work is kept."
    action = ChangeFlowRunState(
        name="Crashed", state=StateType.CRASHED, message=message, force=False
    )
    return AutomationCore(name=CRASH_AUTOMATION, trigger=trigger, actions=[action])


def _save(client: SyncPrefectClient, automation: AutomationCore) -> None:
    if existing := client.read_automations_by_name(automation.name):
        client.update_automation(existing[0].id, automation)
    else:
        client.create_automation(automation)
