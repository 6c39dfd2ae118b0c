"""One shared installation, put through its working life in the order of these tests."""

import shutil
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from painter_core.catalog.ingest import ingest
from painter_core.models.promotion import promote
from painter_core.parallel import thread_map
from painter_core.workspace import open_workspace
from tests.support.installation import Installation, family
from tests.support.servers import wait_until
from tests.support.studio import (
    PAINTERS,
    TINY,
    artist_folders,
    attribute,
    encoded,
    painting,
    query,
    read_csv,
    write,
)

pytestmark = pytest.mark.xdist_group("service")
SMALL = {"recipe": TINY, "min_works": 10, "collection": ["known"]}
DEPLOY = ("painter", "deploy", "--crashed-after", 35)


@pytest.fixture(scope="module")
def site(postgres, seaweed, tmp_path_factory):
    with closing(Installation(postgres, seaweed, tmp_path_factory.mktemp("site"))) as installation:
        # Twelve hours away, so that the real schedule cannot fire in the middle of a test.
        installation.command(
            *DEPLOY, "--nightly-at", f"{datetime.now(UTC) + timedelta(hours=12):%H:%M}"
        )
        thread_map(lambda name: installation.start_worker(name, "cpu"), ["cpu", "second"], 1)
        yield installation


@pytest.fixture
def shared(site, monkeypatch):
    """The installation's workspace, which holds the collection `known`."""
    for name, value in site.direct.items():
        monkeypatch.setenv(name, value)
    workspace = open_workspace()
    if not query(workspace, "SELECT 1 FROM collections"):
        source = artist_folders(site.folder / "known")
        for run in thread_map(lambda _: site.run("ingest-catalog/default", source=source), "ab"):
            site.ended(run)
        shutil.rmtree(source)  # no worker needs the originals after ingest
        for run in thread_map(lambda _: site.run("train-model/default", **SMALL), "ab"):
            site.ended(run)
    return workspace


def count(workspace, rows):
    return query(workspace, f"SELECT count(*) FROM {rows}")[0][0]


def many_images(folder, number, seed):
    rng = np.random.default_rng(seed)
    for index in range(number):
        noise = Image.fromarray(rng.integers(0, 255, (8, 8, 3), np.uint8))
        write(folder / f"{index:04}.png", encoded(noise, "PNG"))
    return str(folder)


def pause_once(site, shared, condition):
    """Stop the process that leads a run, as soon as `condition` holds and it holds no lock."""
    wait_until(condition, every=0.02)
    [(name, lead)] = [
        (name, max(family(worker)[1:], key=lambda process: process.memory_info().rss))
        for name, worker in site.processes.items()
        if name in {"cpu", "second"} and worker.children()
    ]
    while True:
        lead.suspend()
        mine = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        if not count(shared, f"pg_locks WHERE locktype = 'advisory' AND {mine}"):
            return name, lead
        lead.resume()


def idle(site):
    wait_until(lambda: not any(p.children() for n, p in site.processes.items() if n != "server"))


def test_two_ingests_and_two_trainings_at_once_leave_one_of_everything(site, shared):
    tables = ("collections", "works", "datasets", "models", "promotions")
    assert [count(shared, table) for table in tables] == [1, 40, 1, 1, 1]
    story = site.artifacts(site.runs("train-model/default")[0]["id"])
    assert "learned 4 labels" in story["training"]
    assert "accuracy" in story["scores"]


def test_without_a_gpu_worker_training_fails_soon_and_leaves_no_run(site, shared):
    run = site.submit("train-model/default", set="fine_tuning.epochs=1", **SMALL)
    relative = site.submit("attribute-folder/default", folder="photos")
    assert "painter worker gpu" in site.ended(run, "FAILED")
    assert site.runs("fine-tune/gpu") == []
    assert "relative path" in site.ended(relative, "FAILED")


def test_fine_tuning_runs_on_the_gpu_pool_and_its_failure_reaches_the_parent(site, shared):
    site.start_worker("gpu", "gpu")
    wild = ["fine_tuning.optimizer=sgd", "fine_tuning.learning_rate=1e30"]
    good, bad = (
        site.submit("train-model/default", set=s, **SMALL) for s in ("fine_tuning.epochs=2", wild)
    )
    site.ended(good)
    assert "diverged" in site.ended(bad, "FAILED")
    [child] = [run for run in site.runs("fine-tune/gpu") if run["state_type"] == "COMPLETED"]
    assert child["work_pool_name"] == "gpu"
    assert child["name"] in (site.folder / "gpu.log").read_text()
    story = site.artifacts(child["id"])
    assert story["training-curve"].startswith("data:image/png") and story["Fine-tuning"] == 100


def test_two_promotions_at_once_leave_a_consistent_log(site, shared):
    thread_map(lambda model: promote(shared, model), ["v2", "v1"] * 4, 8)
    log = query(shared, "SELECT version, previous FROM promotions ORDER BY id")
    assert [previous for _, previous in log[1:]] == [version for version, _ in log[:-1]]
    assert query(shared, "SELECT version FROM aliases") == [(log[-1][0],)]
    promote(shared, "v1")


def test_two_workers_give_the_rows_of_one(site, shared, seaweed, tmp_path):
    folder = many_images(tmp_path / "many", 800, seed=0)
    idle(site)
    run = site.run(
        "attribute-folder/default",
        folder=seaweed.copy_of(tmp_path / "many"),
        out=str(tmp_path / "two"),
    )
    _, lead = pause_once(site, shared, lambda: site.runs("share-job/cpu"))
    helper = site.runs("share-job/cpu")[0]["id"]
    site.ended(helper)
    assert "embedded 0 " not in site.artifacts(helper)["shared-job"]
    lead.resume()
    site.ended(run)
    assert "report.html" in site.artifacts(run)["attribution"]
    attribute(shared, folder, tmp_path / "one")
    assert read_csv("two/attributions.csv") == read_csv("one/attributions.csv")


def test_killed_runs_are_marked_crashed_and_resume(site, shared, tmp_path):
    idle(site)
    site.kill("second")
    long = SMALL | {"set": ["fine_tuning.epochs=40"]}
    tuning = site.run("fine-tune/gpu", **long)
    unfinished = "FROM fine_tunings WHERE checkpoint IS NOT NULL AND settings->>'epochs' = '40'"
    wait_until(lambda: query(shared, f"SELECT 1 {unfinished}"), every=0.02)
    site.kill("gpu")
    [(before,)] = query(shared, f"SELECT history {unfinished}")

    folder, rows = many_images(tmp_path / "many", 1500, seed=1), count(shared, "attributions")
    attribution = site.submit("attribute-folder/default", folder=folder)
    wait_until(lambda: count(shared, "attributions") > rows, every=0.02)
    site.kill("cpu")
    done = count(shared, "attributions") - rows
    assert done < 1500

    site.start_worker("gpu", "gpu")
    site.start_worker("cpu", "cpu")
    site.ended(again := site.submit("fine-tune/gpu", **long))
    site.ended(site.submit("attribute-folder/default", folder=folder, out=str(tmp_path / "out")))
    assert "heartbeat" in site.ended(tuning, "CRASHED") + site.ended(attribution, "CRASHED")

    [(after,)] = query(shared, "SELECT history FROM fine_tunings WHERE settings->>'epochs' = '40'")
    assert (after[: len(before)], len(after)) == (before, 40), "the first epochs were not redone"
    assert "40 epochs" in site.artifacts(again)["fine-tuning"]
    paths = [row["path"] for row in read_csv("out/attributions.csv")]
    assert paths == [f"{index:04}.png" for index in range(1500)]
    assert count(shared, "attributions") == rows + 1500
    assert not [run for run in site.runs("share-job/cpu") if run["state_name"] == "Running"]


def test_a_short_outage_is_survived_and_a_long_one_damages_nothing(site, shared, tmp_path):
    folder, rows = many_images(tmp_path / "many", 1500, seed=2), count(shared, "attributions")
    run = site.submit("attribute-folder/default", folder=folder)
    for relay in (site.database, site.store):
        seen = count(shared, "attributions")
        wait_until(lambda seen=seen: count(shared, "attributions") > seen, every=0.02)
        with relay.away():
            wait_until(lambda relay=relay: relay.refused >= 2)
    site.ended(run)
    assert count(shared, "attributions") == rows + 1500

    models = count(shared, "models")
    for relay, words in ((site.database, "use the database"), (site.store, "reach the store")):
        with relay.away():
            hasty = {"PAINTER_RETRY_SECONDS": "1"}
            run = site.submit("train-model/default", hasty, top_artists=2, **SMALL)
            assert words in site.ended(run, "FAILED")
    assert count(shared, "models") == models
    assert (
        attribute(shared, artist_folders(tmp_path / "new", [0], [70]), tmp_path / "out").images == 1
    )


def test_the_schedule_fires_and_a_regression_becomes_an_event(site, shared, tmp_path):
    for number in range(30, 40):
        write(tmp_path / "wrong" / PAINTERS[0] / f"{number}.jpg", painting(3, number))
    ingest(shared, str(tmp_path / "wrong"))
    by_hand = site.run("evaluate-models/nightly")
    site.ended(by_hand)
    story = site.artifacts(by_hand)
    assert "Regression: v1" in story["nightly"] and "drift" in story["drift"]

    soon = datetime.now(UTC) + timedelta(seconds=90) + timedelta(hours=9)
    site.command(*DEPLOY, "--nightly-at", f"{soon:%H:%M}", "--timezone", "Asia/Tokyo")
    assert len(site.post("/automations/filter")) == 1
    entries = count(shared, "shard_entries")
    scheduled = wait_until(
        lambda: [r for r in site.runs("evaluate-models/nightly") if r["auto_scheduled"]]
    )
    site.ended(scheduled[0]["id"])
    assert count(shared, "shard_entries") == entries
    events = site.post("/events/filter", filter={"event": {"name": ["painter.model.regressed"]}})
    assert [event["payload"]["scope"] for event in events["events"]] == ["new works of wrong"]
