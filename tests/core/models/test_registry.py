import io
import json
import subprocess
import sys
import zipfile

import pytest

from painter_core import PainterError, load_model
from painter_core.catalog.ingest import ingest
from painter_core.embeddings.embedder import Embedder
from painter_core.evaluation.scoring import evaluate
from painter_core.images.loader import reduce_image
from painter_core.models.model import Model
from painter_core.models.registry import export_model, find_version, import_model
from painter_core.recipes.loading import load_recipe
from painter_core.settings import Settings
from painter_core.workspace import open_workspace
from tests.support.studio import (
    PAINTERS,
    TINY,
    artist_folders,
    attribute,
    painting,
    query,
    read_csv,
    train,
    write,
)


@pytest.fixture
def exported(embedded, tmp_path):
    ingest(embedded, artist_folders(tmp_path / "known"))
    export_model(embedded, train(embedded).name, tmp_path / "model.zip")
    return tmp_path / "model.zip"


def test_training_again_embeds_nothing_and_makes_no_second_model(trained, monkeypatch):
    monkeypatch.setattr(Embedder, "embed", None)
    assert train(trained).name == "v1"
    assert query(trained, "SELECT count(*) FROM models") == [(1,)]
    assert train(trained, top_artists=2).name == "v2"


def test_no_model_yet_says_how_to_make_one(embedded):
    with pytest.raises(PainterError, match="painter train"):
        find_version(embedded, "champion")


def test_an_exported_model_answers_as_the_workspace_does(embedded, exported, tmp_path):
    folder = tmp_path / "new"
    artist_folders(folder, range(4), [50])
    write(folder / "broken.jpg", b"")
    attribute(embedded, folder, tmp_path / "out")
    rows = read_csv(tmp_path / "out" / "attributions.csv")
    answers = load_model(exported).attribute([folder / row["path"] for row in rows])
    for row, answer in zip(rows, answers, strict=True):
        found = {k: "" if v is None else str(v) for k, v in answer.as_row().items() if k != "path"}
        assert found.items() <= row.items()
    assert load_model(exported).attribute(folder / "absent.jpg")[0].verdict == "unreadable"


def test_nearness_is_stored_and_counts_in_scores_as_in_answers(embedded, tmp_path):
    ingest(embedded, artist_folders(tmp_path / "known"))
    recipe = load_recipe(TINY, ["nearness=true", "backbone.enlarge_to=[80]"])
    export_model(embedded, train(embedded, recipe).name, tmp_path / "model.zip")
    card = load_model(tmp_path / "model.zip").card
    assert len(card.scorer.typical_distances) == len(card.labels)

    image = reduce_image(io.BytesIO(painting(0, 50)), 10**6)
    weights = card.scorer.ranking_weights | {"neighbor": 9}
    changes = {"typical_distances": (0, 0, 0, 99), "ranking_weights": weights}
    outweighed = card.model_copy(update={"scorer": card.scorer.model_copy(update=changes)})
    for changed, first in ((card, PAINTERS[0]), (outweighed, card.labels[3])):
        model = Model(changed, embedded.store.get)
        embedding = model.embedder.embed([image])
        assert model.score_images(embedding)[0].scores.names[0] == first
        assert card.labels[model.scores(embedding).argmax()] == first


def test_an_exported_model_needs_no_prefect_database_or_store(exported, tmp_path):
    image = next((tmp_path / "known").rglob("*.jpg"))
    program = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['prefect', 'sqlalchemy', 'optuna', 'boto3']))\n"
        "import painter_core\n"
        "print(painter_core.load_model(sys.argv[1]).attribute([sys.argv[2]])[0].candidates[0].name)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, exported, image], text=True)
    assert printed.strip() == image.parent.name


def test_an_imported_model_remembers_what_it_learned(exported, tmp_path):
    elsewhere = open_workspace(Settings(home=tmp_path / "elsewhere"))
    assert [import_model(elsewhere, exported).name for _ in range(2)] == ["v1", "v1"]
    ingest(elsewhere, str(tmp_path / "known"))
    result = evaluate(elsewhere, "v1", "known")
    assert (result.works, result.excluded) == (8, 32)


def test_an_export_overwrites_nothing(embedded, exported):
    with pytest.raises(PainterError, match="already exists"):
        export_model(embedded, "v1", exported)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda card: card.update(format=99), "newer painter"),
        (lambda card: card.update(scorer=None), "damaged"),
        (lambda card: card["classifier"].update(key="../../outside"), "damaged"),
        (lambda card: card["classifier"].update(sha256="0" * 64), "damaged"),
    ],
)
def test_an_altered_file_is_refused(exported, tmp_path, change, message):
    with zipfile.ZipFile(exported) as old, zipfile.ZipFile(tmp_path / "new.zip", "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        card = json.loads(members["model.json"])
        change(card)
        for name, data in (members | {"model.json": json.dumps(card)}).items():
            new.writestr(name, data)
    with pytest.raises(PainterError, match=message):
        load_model(tmp_path / "new.zip")


def test_fine_tuning_without_validation_works_is_explained(embedded, tmp_path):
    ingest(embedded, artist_folders(tmp_path / "known", range(6), [0]))
    with pytest.raises(PainterError, match="needs validation works"):
        train(embedded, load_recipe(TINY, ["fine_tuning.epochs=1"]), min_works=1)
