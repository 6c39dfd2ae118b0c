"""The installed command, in processes of its own."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import psutil

from deployments.environment import QUIET, TAG
from painter_core.catalog.ingest import ingest
from tests.support.servers import free_port, wait_until
from tests.support.studio import TINY, artist_folders, attribute, query, read_csv, train

PAINTER = Path(sys.executable).with_name("painter")
ROOT = Path(__file__).parents[2]


def test_a_killed_command_leaves_no_server_and_its_rerun_gives_the_same_rows(embedded, tmp_path):
    known = artist_folders(tmp_path / "known")
    new = artist_folders(tmp_path / "new", range(4), range(50, 53))
    command = [PAINTER, "run", known, "--attribute", new, "--out", "out", "--json"]
    command += ["--recipe", TINY, "--min-works", "10"]
    environment = os.environ | {"PAINTER_HOME": str(tmp_path / "killed")}

    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Embedding") for line in process.stderr)
        children = psutil.Process(process.pid).children()
        process.kill()
    assert children
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children))

    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["train"]["embedded"] == 0
    assert all("━" in line for line in done.stderr.splitlines()), "only progress bars"
    ingest(embedded, known)
    attribute(embedded, new, tmp_path / "unbroken", train(embedded).name)
    assert read_csv("out/attributions.csv") == read_csv("unbroken/attributions.csv")


def test_a_command_whose_group_is_terminated_still_reports_its_state(embedded, tmp_path):
    ingest(embedded, artist_folders(tmp_path / "known"))
    command = [PAINTER, "train", "--recipe", TINY, "--min-works", "10", "--verbose"]
    command += ["--set", "search.trials=100000"]
    environment = {name: value for name, value in os.environ.items() if name not in QUIET}
    options = {"env": environment, "stderr": subprocess.PIPE, "text": True, "process_group": 0}
    with subprocess.Popen(command, **options) as process:
        assert any(line.startswith("Embedding") for line in process.stderr)
        os.killpg(process.pid, signal.SIGTERM)
        logged = process.stderr.read()
    assert process.returncode != 0
    assert re.search(r"Flow run .* Finished in state Crashed", logged)


def test_a_run_is_tagged_on_the_users_server_and_not_on_a_temporary_one(prefect_variables):
    script = "from painter_cli.terminal import run_flow\n"
    script += "print(*run_flow('prefect.context:TagsContext.get', {}).current_tags)"
    for server, tags in (({}, ""), (prefect_variables, TAG)):
        printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | server)
        assert printed.decode().strip() == tags


def test_weights_that_cannot_be_downloaded_are_explained(embedded, tmp_path):
    ingest(embedded, artist_folders(tmp_path / "known", range(2)))
    hub = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HUB_OFFLINE": "1"}
    environment = os.environ | hub | {"HF_HUB_CACHE": str(tmp_path / "empty")}
    command = [PAINTER, "train", "--min-works", "10"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Cannot download the weights" in done.stderr and "Traceback" not in done.stderr
    assert query(embedded, "SELECT count(*) FROM catalog") == [(20,)]


def test_the_demo_runs_from_a_wheel_and_keeps_out_of_the_users_data(tmp_path):
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "painter-demo", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    assert not (tmp_path / "installed" / "sql").exists()
    for package in source.glob("painter_core/*/__init__.py"):
        assert (tmp_path / "installed" / package.relative_to(source)).exists()

    # Without `site`, the checkout's editable install is out of sight.
    path = os.pathsep.join([str(tmp_path / "installed"), sysconfig.get_path("purelib")])
    command = [sys.executable, "-S", PAINTER, "demo", "--json"]
    result = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}))
    assert result["evaluate"]["accuracy"] >= 0.7
    assert result["train"]["dataset"]["labels"] == 52
    assert result["attribute"]["known_share"] < 0.6
    assert Path(result["report"]).is_file()
    rows = read_csv(f"{result['attribute']['out']}/attributions.csv")
    named = [row for row in rows if row["artist"]]
    assert len(named) >= 5
    assert all(row["path"].startswith(row["artist"]) for row in named)
    assert not (tmp_path / "home").exists()
