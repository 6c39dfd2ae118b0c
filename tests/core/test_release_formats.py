"""Backward compatibility of every model, network and checkpoint format that 0.7.0 stores.

`releases/0.7.0.zip` has the layout that `test_releases.py` describes. Release 0.7.0 wrote it from
50 synthetic paintings by 5 artists in 3 styles; `new` has 10 more. It contains these models:

    version  classifier     preprocess  network
    v1       kernel-ridge   scale       CLIP-like ViT (`text`), with `views` and `nearness`
    v2       svm            whiten      attention pooling (`glimpse_taps`), with `nearness`
    v3       logistic       pca         secondary backbone (`beside`)
    v4       last-layer     none        fine-tuned ResNet
    v5       naive-bayes    lda         attention pooling
    v6       knn            whiten      secondary backbone
    v7       decision-tree  lda         attention pooling
    v8       random-forest  pca         secondary backbone
    v9       adaboost       pca         attention pooling
    v10      xgboost        lda         secondary backbone
    v11      kernel-ridge   scale       attention pooling; the target is `style`

No weights are pretrained. The ViTs' weight matrices are random and ternary, so that they compress.
The projection of v1's one-layer text encoder is a least-squares fit to the artists' mean image
embeddings, so that its zero-shot scorer (`repute`) has a non-zero weight.

Each model has an evaluation and a finished attribution run of `new`, with drift below 0.2, whose
output is `expected/<version>.csv`. v2 and v3 lost promotion tests against v1, v4 was promoted
manually and rolled back, and v11 is `style-champion`. A second fine-tuning has a checkpoint after
epoch 4 of 5; `expected/final_epoch.json` has the metrics of epoch 5 from the uninterrupted run.
The HTML reports were deleted from the store to save space.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from painter_core import load_model
from painter_core.embeddings.embedder import Embedder
from painter_core.embeddings.stored import stored_embeddings
from painter_core.errors import UsageError
from painter_core.fine_tuning.runs import run_fine_tuning
from painter_core.images.stored import reduced_copies
from painter_core.models.card import FORMAT
from painter_core.models.overview import details
from painter_core.models.registry import export_model, find_version, open_model
from painter_core.settings import Settings
from painter_core.workspace import open_workspace
from tests.support.studio import TINY, attribute, query, read_csv

pytestmark = pytest.mark.xdist_group("release formats")

ARCHIVE_PATH = Path(TINY).with_name("releases") / "0.7.0.zip"
VERSIONS = [f"v{number}" for number in range(1, 12)]
CANDIDATE_COLUMNS = [f"candidate_{rank}" for rank in range(1, 6)]


@pytest.fixture(scope="module")
def release_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("release")
    with zipfile.ZipFile(ARCHIVE_PATH) as archive:
        archive.extractall(directory)
    return directory


@pytest.fixture(scope="module")
def release_workspace(release_directory):
    workspace = open_workspace(Settings(home=release_directory / "home"))
    yield workspace
    workspace.database.engine.dispose()


def read_expected_rows(release_directory, version):
    return read_csv(release_directory / "expected" / f"{version}.csv")


def select_columns(rows, columns):
    return [{column: row[column] for column in columns} for row in rows]


@pytest.mark.parametrize("version", VERSIONS)
def test_model_reproduces_candidates_and_verdicts_from_stored_embeddings(
    release_workspace, release_directory, tmp_path, version
):
    result = attribute(release_workspace, release_directory / "new", tmp_path / "output", version)
    assert result.embedded == 0
    actual_rows = read_csv(tmp_path / "output" / "attributions.csv")
    expected_rows = read_expected_rows(release_directory, version)
    columns = ["path", *CANDIDATE_COLUMNS, "remoteness", "verdict", "artist", "shortlist"]
    assert select_columns(actual_rows, columns) == select_columns(expected_rows, columns)


@pytest.mark.parametrize("use_float32", [False, True], ids=["default-backend", "torch-float32"])
@pytest.mark.parametrize(
    "version",
    ["v1", "v2", "v3", "v4"],  # the other models share the networks of v2 and v3
    ids=["zero-shot", "attention-pooling", "secondary-backbone", "fine-tuned"],
)
def test_network_reproduces_stored_embeddings(release_workspace, version, use_float32):
    """A CPU runs the ONNX graph by default; only the torch backend loads the state dict's keys."""
    model = open_model(release_workspace, version)
    network = model.card.network
    images = reduced_copies(release_workspace, [work.sha256 for work in model.gallery.works])
    expected = stored_embeddings(release_workspace, network, list(images)).astype(float)
    embedder = Embedder(network, release_workspace.store.get, use_float32)
    actual = embedder.embed(list(images.values()))
    rms_error = np.sqrt(np.mean((actual - expected) ** 2))
    # The tolerance allows for int8 quantization, relative to the standard deviation across images.
    assert rms_error < 0.1 * np.sqrt(expected.var(axis=0).mean())


@pytest.mark.parametrize("version", VERSIONS)
def test_exported_model_loads_and_reproduces_candidates(
    release_workspace, release_directory, tmp_path, version
):
    export_model(release_workspace, version, tmp_path / "model.zip")
    model = load_model(tmp_path / "model.zip")
    assert model.card.format == FORMAT
    expected_rows = read_expected_rows(release_directory, version)
    image_hashes = [row["sha256"] for row in expected_rows]
    embeddings = stored_embeddings(release_workspace, model.card.network, image_hashes)
    for prediction, row in zip(model.score_images(embeddings), expected_rows, strict=True):
        expected_names = [row[column] for column in CANDIDATE_COLUMNS if row[column]]
        assert list(prediction.scores.names) == expected_names
    # Fresh embeddings vary by backend, so this checks only that the exported network runs.
    [prediction] = model.attribute(release_directory / "new" / expected_rows[0]["path"])
    assert prediction.candidates[0].name in model.card.labels


def test_unfinished_fine_tuning_resumes_from_checkpoint(release_workspace, release_directory):
    unfinished_query = "SELECT id, history FROM fine_tunings WHERE checkpoint IS NOT NULL"
    [(network_id, stored_history)] = query(release_workspace, unfinished_query)
    *restored_epochs, final_epoch = run_fine_tuning(release_workspace, network_id).history
    # A restart from epoch 0 could reproduce the losses, but not each epoch's `seconds`.
    assert [epoch.model_dump() for epoch in restored_epochs] == json.loads(stored_history)
    expected = json.loads((release_directory / "expected" / "final_epoch.json").read_text())
    assert final_epoch.epoch == expected["epoch"]
    assert final_epoch.train_loss == pytest.approx(expected["train_loss"], rel=0.05)
    assert final_epoch.val_loss == pytest.approx(expected["val_loss"], rel=0.05)
    assert query(release_workspace, unfinished_query) == []


@pytest.mark.parametrize(
    ("alias", "expected_version", "expected_target"),
    [("champion", "v1", "artist"), ("style-champion", "v11", "style")],
)
def test_alias_resolves(release_workspace, alias, expected_version, expected_target):
    version = find_version(release_workspace, alias)
    assert (version.name, version.card.target) == (expected_version, expected_target)


def test_model_gives_no_name_in_a_run_with_drift(release_workspace, release_directory):
    model = open_model(release_workspace, "v11")
    image_hashes = [row["sha256"] for row in read_expected_rows(release_directory, "v11")]
    rows = model.score_images(
        stored_embeddings(release_workspace, model.card.network, image_hashes)
    )
    assert any(row.artist for row in model.decide_run(rows))
    most_remote = max(rows, key=lambda row: row.remoteness)
    drifted = model.decide_run([*rows, most_remote])
    assert not any(row.artist for row in drifted)
    assert any("Train again" in row.reason for row in drifted)
    assert {row.probability_other for row in drifted} == {None}


def test_model_refuses_known_share(release_workspace):
    with pytest.raises(UsageError, match="cannot use known_share"):
        open_model(release_workspace, "v1").attribute([], known_share=0.5)


def test_stored_evaluation_is_still_shown(release_workspace):
    evaluation = details(release_workspace, find_version(release_workspace, "v1")).evaluations[0]
    assert not evaluation.counts_every_work
    assert "v1 on the test split, 10 works" in evaluation.summary()
