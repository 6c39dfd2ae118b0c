import os
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from deployments.environment import NO_TELEMETRY, QUIET

# No test may reach the developer's own database, store, server or cloud account.
for name in [name for name in os.environ if name.startswith(("PAINTER_", "PREFECT_", "AWS_"))]:
    del os.environ[name]
os.environ.update(
    NO_TELEMETRY | QUIET,
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    PAINTER_RETRY_SECONDS="0",
    OMP_WAIT_POLICY="PASSIVE",  # several test processes share the cores
)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

from painter_core.catalog.ingest import ingest  # noqa: E402
from painter_core.workspace import open_workspace  # noqa: E402
from tests.support.servers import Postgres, Seaweed  # noqa: E402
from tests.support.studio import artist_folders, train  # noqa: E402


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture(scope="session")
def seaweed():
    with closing(Seaweed()) as server:
        yield server


@pytest.fixture
def s3(seaweed, monkeypatch):
    for name, value in seaweed.variables.items():
        monkeypatch.setenv(name, value)
    return seaweed


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PAINTER_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["embedded", "shared"])
def column(request, monkeypatch):
    """Runs a test on SQLite with a folder, and again on Postgres with S3."""
    if request.param == "shared":
        database = request.getfixturevalue("postgres").new_database()
        monkeypatch.setenv("PAINTER_DATABASE_URL", database)
        monkeypatch.setenv("PAINTER_STORAGE_URL", request.getfixturevalue("s3").new_prefix())


@pytest.fixture
def workspace(column):
    opened = open_workspace()
    yield opened
    opened.database.engine.dispose()


@pytest.fixture
def embedded():
    """A workspace for tests that do not depend on the kind of storage."""
    return open_workspace()


@pytest.fixture
def trained(workspace, tmp_path):
    """A workspace with four painters in the collection `catalog`, and the model v1."""
    ingest(workspace, artist_folders(tmp_path / "known"), "catalog")
    train(workspace)
    return workspace
