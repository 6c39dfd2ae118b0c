"""A shared installation: a Prefect server and workers, on Postgres and S3."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tests.support.relay import Relay
from tests.support.servers import free_port, wait_until

BIN = Path(sys.executable).parent
FINAL = {"COMPLETED", "FAILED", "CRASHED", "CANCELLED"}


def family(process):
    return [process, *process.children(recursive=True)]


class Api:
    """Prefect's own client would fix its settings for the whole process when it is imported."""

    def __init__(self, url):
        # The server drops a connection after an error, and when it has been idle.
        once = httpx.Limits(max_keepalive_connections=0)
        self.client = httpx.Client(base_url=url, timeout=60, trust_env=False, limits=once)

    def get(self, path):
        return self._send("GET", path)

    def post(self, path, **body):
        return self._send("POST", path, json=body)

    def _send(self, method, path, **options):
        """When two writes meet, the server undoes one and answers 503, which means "try again"."""

        def served():
            response = self.client.request(method, path, **options)
            return response.status_code != 503 and response

        return wait_until(served).raise_for_status().json()

    def submit(self, deployment, env=None, **parameters):
        identifier = self.get(f"/deployments/name/{deployment}")["id"]
        body = {"parameters": parameters, "job_variables": {"env": env} if env else {}}
        return self.post(f"/deployments/{identifier}/create_flow_run", **body)["id"]

    def runs(self, deployment):
        identifier = self.get(f"/deployments/name/{deployment}")["id"]
        wanted = {"id": {"any_": [identifier]}}
        return self.post("/flow_runs/filter", deployments=wanted, sort="EXPECTED_START_TIME_ASC")

    def ended(self, run, expected="COMPLETED"):
        """Waits for a run, and returns its last message."""
        wait_until(lambda: self.get(f"/flow_runs/{run}")["state_type"] in FINAL, 300, 0.5)
        state = self.get(f"/flow_runs/{run}")["state"]
        assert state["type"] == expected, state["message"]
        return state["message"]

    def artifacts(self, run):
        found = self.post("/artifacts/filter", artifacts={"flow_run_id": {"any_": [run]}})
        return {artifact["key"] or artifact["description"]: artifact["data"] for artifact in found}


class Installation(Api):
    """Workers reach the database and the store through relays; tests reach them directly."""

    def __init__(self, postgres, seaweed, folder):
        self.folder, self.processes, port = folder, {}, free_port()
        super().__init__(f"http://127.0.0.1:{port}/api")
        self.direct = seaweed.variables | {
            "PAINTER_DATABASE_URL": postgres.new_database(),
            "PAINTER_STORAGE_URL": seaweed.new_prefix(),
        }
        self.database, self.store = Relay(postgres.port), Relay(seaweed.port)
        relayed = self.direct["PAINTER_DATABASE_URL"].replace(
            f":{postgres.port}/", f":{self.database.port}/"
        )
        self.environment = os.environ | self.direct
        self.environment |= {
            "PAINTER_HOME": str(folder / "home"),
            "PAINTER_DATABASE_URL": relayed,
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.store.port}",
            "PAINTER_RETRY_SECONDS": "60",
            "PREFECT_HOME": str(folder / "prefect"),
            "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
            "PREFECT_WORKER_QUERY_SECONDS": "1",
            "PREFECT_WORKER_HEARTBEAT_SECONDS": "3",
        }
        prefect_database = postgres.new_database().replace("postgresql:", "postgresql+asyncpg:")
        self.launch(
            "server",
            f"prefect server start --host 127.0.0.1 --port {port} --no-ui",
            PREFECT_SERVER_DATABASE_CONNECTION_URL=prefect_database,
        )
        wait_until(lambda: self.get("/health"), every=0.5, ignoring=[httpx.HTTPError])

    def launch(self, name, command, **variables):
        program, *arguments = command.split()
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes[name] = psutil.Popen(
                [BIN / program, *arguments],
                env=self.environment | variables,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )

    def workers(self, pool):
        return {worker["name"] for worker in self.post(f"/work_pools/{pool}/workers/filter")}

    def start_worker(self, name, pool):
        before = self.workers(pool)
        self.launch(name, f"painter worker {pool}")
        wait_until(lambda: self.workers(pool) - before, every=0.5)

    def kill(self, name):
        """kill -9 of a process and all that it started."""
        for process in family(self.processes.pop(name)):
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def command(self, program, *arguments):
        command = [BIN / program, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run(self, deployment, **parameters):
        """Starts a run as an operator does, and returns its id."""
        printed = self.command(
            "prefect", "deployment", "run", deployment, "--params", json.dumps(parameters)
        )
        return re.search(r"UUID: (\S+)", printed)[1]

    def close(self):
        for name in list(self.processes):
            self.kill(name)
        self.database.close()
        self.store.close()
