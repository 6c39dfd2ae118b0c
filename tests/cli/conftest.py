import json
import os
from unittest.mock import patch

import pytest
from typer.testing import CliRunner

from deployments.temporary import temporary_server
from painter_cli.main import app


@pytest.fixture(scope="session")
def prefect_variables(tmp_path_factory):
    """One Prefect server for all the commands that run in this process."""
    before = dict(os.environ)
    os.environ["PAINTER_HOME"] = str(tmp_path_factory.mktemp("prefect"))
    with temporary_server():
        import prefect  # noqa: F401  (it reads its settings once, now)

        added = {k: v for k, v in os.environ.items() if k not in before and k != "PAINTER_HOME"}
        os.environ.clear()
        os.environ.update(before)
        yield added


@pytest.fixture
def painter(prefect_variables):
    """Runs a command in this process. Returns its JSON, or its text if `json` is false."""

    def run(*arguments, status=0, as_json=True):
        words = [*map(str, arguments), *["--json"] * as_json]
        with patch.dict(os.environ, prefect_variables):
            result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "Traceback" not in result.output
        return json.loads(result.stdout) if as_json else result.output

    return run
