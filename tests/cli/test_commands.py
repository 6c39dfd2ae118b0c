from pathlib import Path

import pytest

from tests.support.servers import free_port
from tests.support.studio import TINY, artist_folders, read_csv, write

SMALL = ("--recipe", TINY, "--min-works", 10)


def test_the_main_job_step_by_step(painter, column, tmp_path):
    ingested = painter("ingest", artist_folders(tmp_path / "known"))
    assert {"rows": 40, "artists": 4, "added": 40, "missing": 0}.items() <= ingested.items()
    trained = painter("train", *SMALL)
    assert (trained["model"], trained["embedded"]) == ("v1", 40)
    assert painter("evaluate")["works"] == 8

    artist_folders(tmp_path / "new", range(4), [50])
    attributed = painter("attribute", "new")
    assert (attributed["model"], Path(attributed["out"]).parent) == ("v1", tmp_path)
    assert len(read_csv(f"{attributed['out']}/attributions.csv")) == 4
    assert painter("attribute", "new", "--known-share", 0.25)["known_share"] == 0.25

    assert "v1 stays champion" in painter("train", *SMALL, "--top-artists", 2, as_json=False)
    assert painter("models", "promote", "v2")["champion"] == "v2"
    assert painter("models", "rollback")["champion"] == "v1"
    assert [row["aliases"] for row in painter("models", "list")["models"]] == [["champion"], []]
    assert "Synthetic Dots" in painter("models", "show", as_json=False)
    assert painter("models", "import", painter("models", "export", "v2")["path"])["model"] == "v2"
    assert painter("doctor")["ok"]


def test_run_learns_from_its_source_alone_and_uses_its_own_model(painter, tmp_path):
    new = artist_folders(tmp_path / "new", [0], [50])
    painter("run", artist_folders(tmp_path / "a", range(2)), "--attribute", new, *SMALL)
    second = painter("run", artist_folders(tmp_path / "b", range(2, 5)), "--attribute", new, *SMALL)
    assert second["train"]["dataset"]["labels"] == 3
    assert (second["attribute"]["model"], second["train"]["promotion"]["champion"]) == ("v2", "v1")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("attribute known", 1, "painter train"),
        ("attribute empty", 1, "no images"),
        ("attribute absent", 2, "does not exist"),
        ("attribute known --out file", 2, "is a file"),
        ("ingest empty", 1, "no works"),
        ("run known --attribute empty", 1, "no images"),
        ("run known --attribute known", 1, "at least 2 artists"),
        ("train", 1, "painter ingest"),
        ("train --recipe absent", 2, "one of: "),
        ("train --min-works 0", 2, "--min-works"),
        ("models import file", 1, "not an exported model"),
        ("train --set search.trails=1", 2, "search.trails"),
        ("deploy --nightly-at 25:00", 2, "not a time"),
        ("deploy --timezone Mars", 2, "not a time zone"),
    ],
)
def test_a_mistake_gets_its_cause_and_fix(painter, tmp_path, arguments, status, words):
    artist_folders(tmp_path / "known", [0], [0])
    (tmp_path / "empty").mkdir()
    write(tmp_path / "file", "text")
    assert words in painter(*arguments.split(), status=status, as_json=False)


def test_compare_leaves_out_the_long_tail_that_train_learns(painter, tmp_path):
    painter("ingest", artist_folders(tmp_path / "known", range(2), range(4)))
    options = ("--recipe", TINY, "--set", "data.min_works=1")
    assert painter("train", *options)["dataset"]["labels"] == 2
    assert "20 or more distinct works" in painter("compare", *options, status=1)["error"]


def test_settings_come_from_dotenv_and_doctor_names_what_is_down(painter, tmp_path):
    write(tmp_path / ".env", f"PAINTER_DATABASE_URL=postgres://u:pw@127.0.0.1:{free_port()}/db")
    assert "PAINTER_DATABASE_URL" in painter("train", status=1)["fix"]
    checks = painter("doctor", status=1)["checks"]
    assert [check["name"] for check in checks if not check["ok"]] == ["database"]


def test_without_a_server_fine_tuning_runs_in_the_commands_process(painter, tmp_path):
    painter("ingest", artist_folders(tmp_path / "known", range(2)))
    trained = painter("train", *SMALL, "--set", "fine_tuning.epochs=2")
    assert len(trained["fine_tuning"]["history"]) == 2
