"""Whole-collection accuracy and precision, on real museums' long-tailed catalogs.

    python benchmarks/museums.py DATA [--recipe NAME] [--set FIELD=VALUE]...
                                      [--only folds|wikiart|small]...

DATA holds the sets that docs/accuracy.md describes. They are ingested into the SQLite workspace at
PAINTER_HOME, which should be a scratch one. Each model is trained by `painter train` in a copy of
its database, so that all share the embeddings and none inherits another's splits. Qualified works,
and near-duplicates of learned works, are left out. No image is looked up in the catalog.
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from painter_core.attribution.rows import Attribution
from painter_core.catalog.ingest import ingest
from painter_core.database import works
from painter_core.embeddings.stored import embed_catalog_images, fetch_network
from painter_core.evaluation.evaluator import Evaluator
from painter_core.evaluation.metrics import compute_metrics
from painter_core.evaluation.scoring import list_test_works
from painter_core.identity import fingerprint
from painter_core.images.paintings import group_paintings
from painter_core.models.registry import find_version
from painter_core.recipes.loading import load_recipe
from painter_core.settings import Settings
from painter_core.workspace import open_workspace

MUSEUMS = ("met", "nga", "cleveland")
SOURCES = {name: f"museums/{name}.csv" for name in MUSEUMS} | {
    "wikiart62": "wikiart62/catalog.csv",
    "unknown-painters": "unknown-painters",
    "web17": "web17",
    "best-artworks": "best-artworks",
}
REPORTED_HASH_PREFIXES = "89abcdef"
SMALL_CATALOG_SIZES = (5, 5, 5, 10, 10, 20)


class Case(NamedTuple):
    prediction: Attribution
    true_label: str
    learned_work_count: int

    @property
    def is_right(self):
        return self.prediction.candidates[0].name == self.true_label


def train_model(workspace, arguments, collections, artists=None):
    """Return an evaluator. With `artists`, the database copy has only their WikiArt works."""
    home = workspace.settings.home
    path = home / f"{fingerprint(arguments.recipe, arguments.set, collections, artists)}.db"
    if not path.exists():
        with closing(sqlite3.connect(home / "painter.db")) as source:
            source.execute("VACUUM INTO ?", [str(path)])
    if artists:
        with closing(sqlite3.connect(path)) as copy, copy:
            copy.execute(
                "INSERT OR IGNORE INTO collections VALUES (999, 'small', '', '2000-01-01')"
            )
            copy.execute(
                "UPDATE works SET collection_id = 999 WHERE listed_split IS NOT NULL AND artist_id "
                "IN (SELECT id FROM artists WHERE name IN (SELECT value FROM json_each(?)))",
                [json.dumps(artists)],
            )
    settings = Settings(database_url=f"sqlite:///{path}", storage_url=str(home / "store"))
    environment = os.environ | {
        "PAINTER_DATABASE_URL": settings.database_url,
        "PAINTER_STORAGE_URL": settings.storage_url,
    }
    command = [Path(sys.executable).with_name("painter"), "train", "--json"]
    command += [f"--recipe={arguments.recipe}", *(f"--set={change}" for change in arguments.set)]
    command += [f"--collection={name}" for name in collections]
    result = json.loads(subprocess.check_output(command, env=environment))
    trained = open_workspace(settings)
    return Evaluator(trained, find_version(trained, result["model"]))


def predict_cases(evaluator, scope):
    """Attribute the works of `scope` as one run."""
    labels = evaluator.select_works(scope).true_labels
    counts = Counter(w.label for w in evaluator.model.gallery.works[: evaluator.version.card.works])
    predictions = evaluator.predict(list(labels))
    return [Case(p, x, counts[x]) for p, x in zip(predictions, labels.values(), strict=True)]


def select_collections(evaluator, *names, prefixes="0123456789abcdef"):
    return [w for w in evaluator.catalog.works if w.collection in names and w.sha256[0] in prefixes]


def decide_again(evaluator, cases):
    """Make `cases` a run of their own."""
    rows = evaluator.model.decide_run([case.prediction for case in cases])
    return [case._replace(prediction=row) for case, row in zip(cases, rows, strict=True)]


def print_figures(title, cases):
    named = [case for case in cases if case.prediction.artist]
    confident = [case for case in cases if case.prediction.candidates[0].probability >= 0.9]
    print(
        f"{title}: {len(cases)} works, {sum(c.learned_work_count > 0 for c in cases)} by known "
        f"artists; first candidate right {sum(c.is_right for c in cases)}, "
        f"expected {sum(c.prediction.candidates[0].probability for c in cases):.0f}; "
        f"names right {sum(c.is_right for c in named)} of {len(named)}; "
        f"right at 0.9 or more {sum(c.is_right for c in confident)} of {len(confident)}",
        flush=True,
    )


def measure_folds(workspace, arguments):
    runs = {}
    for museum in MUSEUMS:
        others = [name for name in MUSEUMS if name != museum]
        evaluator = train_model(workspace, arguments, ["wikiart62", *others])
        cases = predict_cases(evaluator, select_collections(evaluator, museum))
        policy = evaluator.version.card.verdict_policy
        share = policy.summarize_run([case.prediction.scores for case in cases]).known_share
        print_figures(f"{museum} ({len(evaluator.version.card.labels)} artists, {share})", cases)
        known = [case for case in cases if case.learned_work_count]
        unknown = [case for case in cases if not case.learned_work_count]
        sample = random.Random(0).sample(known, len(unknown) // 9)
        for title, run in {
            "three folds": cases,
            "  100% known": decide_again(evaluator, known),
            "  10% known": decide_again(evaluator, unknown + sample),
            "  0% known": decide_again(evaluator, unknown),
            "  one run for each image": [decide_again(evaluator, [c])[0] for c in cases],
        }.items():
            runs.setdefault(title, []).extend(run)
    for title, cases in runs.items():
        print_figures(title, cases)
    cases = runs["three folds"]
    metrics = compute_metrics(
        [case.prediction for case in cases],
        [case.true_label for case in cases],
        [case.learned_work_count for case in cases],
    )
    print("  by learned works:", "; ".join(group.summary() for group in metrics["by_work_count"]))
    known = [case for case in cases if case.learned_work_count]
    in_top5 = sum(case.true_label in dict(case.prediction.candidates) for case in known)
    print(f"  among the first five: {in_top5} of {len(known)} by known artists")


def measure_wikiart(workspace, arguments):
    evaluator = train_model(workspace, arguments, ["wikiart62"])
    print_figures("wikiart62's test split", predict_cases(evaluator, list_test_works(evaluator)))
    cases = predict_cases(evaluator, select_collections(evaluator, *MUSEUMS))
    print_figures("wikiart62 on the museums", cases)
    known = [case for case in cases if case.learned_work_count]
    print_figures("  100% known", decide_again(evaluator, known))
    print_figures("  one run for each image", [decide_again(evaluator, [c])[0] for c in cases])
    for name in ("unknown-painters", "web17", "best-artworks"):
        scope = select_collections(evaluator, name, prefixes=REPORTED_HASH_PREFIXES)
        print_figures(f"wikiart62 on {name}", predict_cases(evaluator, scope))


def measure_small_catalogs(workspace, arguments):
    with workspace.database.read() as db:
        artists = sorted({w.artist for w in works.with_images(db) if w.collection == "wikiart62"})
    runs = {}
    for seed, size in enumerate(SMALL_CATALOG_SIZES):
        sample = random.Random(seed).sample(artists, size)
        evaluator = train_model(workspace, arguments, ["small"], sample)
        test_works = list_test_works(evaluator)
        others = [w for w in select_collections(evaluator, "wikiart62") if w.listed_split == "test"]
        unknown = select_collections(evaluator, "unknown-painters", prefixes=REPORTED_HASH_PREFIXES)
        for title, scope in {
            "their test works": test_works,
            "all 62 artists' test works": test_works + others,
            "unknown-painters": unknown,
            "the museums": select_collections(evaluator, *MUSEUMS),
        }.items():
            runs.setdefault(title, []).extend(predict_cases(evaluator, scope))
    for title, cases in runs.items():
        print_figures(f"small catalogs on {title}", cases)


def main():
    measures = {"folds": measure_folds, "wikiart": measure_wikiart, "small": measure_small_catalogs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--only", action="append", choices=measures)
    arguments = parser.parse_args()
    workspace = open_workspace()
    with workspace.database.read() as db:
        ingested = works.collection_sources(db)
    for name in SOURCES.keys() - ingested.keys():
        ingest(workspace, str(arguments.data.absolute() / SOURCES[name]), name)
    group_paintings(workspace)
    network = fetch_network(workspace, load_recipe(arguments.recipe, arguments.set).backbone)
    with workspace.database.read() as db:
        images = [work.sha256 for work in works.with_images(db) if work.collection in SOURCES]
    embed_catalog_images(workspace, network, images)
    for name in arguments.only or measures:
        measures[name](workspace, arguments)


if __name__ == "__main__":
    main()
