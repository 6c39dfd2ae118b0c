"""What each release stored still opens.

An archive holds a `home` that the release filled from synthetic paintings, with a tiny random
network; a folder `new`; and the `attributions.csv` that the release gave for that folder.
`test_release_formats.py` describes and tests the additional contents of the 0.7.0 archive.
"""

import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from painter_core import load_model
from painter_core.embeddings.stored import stored_embeddings
from painter_core.evaluation.scoring import evaluate
from painter_core.images.stored import reduced_copies
from painter_core.models.card import FORMAT
from painter_core.models.registry import export_model, open_model
from painter_core.workspace import open_workspace
from tests.support.studio import TINY, attribute, query, read_csv, train

RELEASES = sorted(Path(TINY).with_name("releases").glob("*.zip"))


class ArchiveCounts(NamedTuple):
    """The defaults apply to every release that is not in `COUNTS_BY_RELEASE`."""

    work_count: int = 40
    test_work_count: int = 8
    suggestion_count: int = 8
    model_count: int = 1


COUNTS_BY_RELEASE = {
    "0.7.0": ArchiveCounts(work_count=50, test_work_count=10, suggestion_count=110, model_count=11)
}


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def archive_path(request):
    return request.param


@pytest.fixture
def released(archive_path, tmp_path):
    with zipfile.ZipFile(archive_path) as archive:
        archive.extractall(tmp_path)
    return open_workspace()


def test_its_model_gives_the_same_answers_from_its_embeddings(released, tmp_path):
    result = attribute(released, tmp_path / "new", tmp_path / "out")
    assert result.embedded == 0
    now, then = (read_csv(folder / "attributions.csv") for folder in (tmp_path / "out", tmp_path))
    for row, old in zip(now, then, strict=True):
        if old["verdict"] == "attributed" and result.drift >= 0.2:
            assert (row["verdict"], row["artist"]) == ("uncertain", "")
            old = {k: v for k, v in old.items() if k not in {"verdict", "artist", "shortlist"}}
        for column, value in old.items():
            if value and column.startswith("probability"):
                assert float(row[column]) == pytest.approx(float(value), abs=1e-4)
            else:
                assert row[column] == value


def test_its_network_still_gives_its_embeddings(released):
    model = open_model(released, "v1")
    copies = reduced_copies(released, [work.sha256 for work in model.gallery.works])
    stored = stored_embeddings(released, model.card.network, list(copies))
    found = model.embedder.embed(list(copies.values()))
    if model.card.network.backbone.jpeg_quality:
        # A JPEG amplifies the resizer's rounding to about the effect of a quality-90 resave, 0.08
        # of the spread. Another filter or quality would give over 0.12.
        error = np.sqrt(np.mean((found - stored).astype(float) ** 2))
        assert error < 0.1 * np.sqrt(stored.astype(float).var(0).mean())
    else:
        np.testing.assert_allclose(found, stored, atol=0.06)


def test_its_catalog_and_model_can_be_evaluated_exported_and_trained_on(
    released, archive_path, tmp_path
):
    expected = COUNTS_BY_RELEASE.get(archive_path.stem, ArchiveCounts())
    assert query(released, "SELECT count(*) FROM catalog") == [(expected.work_count,)]
    assert query(released, "SELECT count(*) FROM suggestions") == [(expected.suggestion_count,)]
    assert evaluate(released, "v1").works == expected.test_work_count
    export_model(released, "v1", tmp_path / "model.zip")
    exported = load_model(tmp_path / "model.zip")
    assert exported.card.format == FORMAT
    answer = exported.attribute(tmp_path / "new/Synthetic Dots/10.jpg")
    assert answer[0].candidates[0].name == "Synthetic Dots"
    assert train(released).name == f"v{expected.model_count + 1}"
