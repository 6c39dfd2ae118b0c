"""The classifiers' speed and memory.

    python benchmarks/classifiers.py search [--model REF] [--works N]
    python benchmarks/classifiers.py scale WORKS LABELS [--recipe NAME] [--views N]

`search` runs one SVM grid here and in GridSearchCV over plain SVC, on a model's stored embeddings.
`scale` tunes, calibrates and fits a recipe's classifier on generated embeddings.
"""

import argparse
import resource
import time
from dataclasses import replace
from itertools import product

import numpy as np
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from painter_core.classifiers.contract import Examples
from painter_core.classifiers.geometry import in_blocks, spread, spread_over_classes
from painter_core.classifiers.preprocessing import Preprocessing
from painter_core.classifiers.registry import classifier_named
from painter_core.classifiers.search import best_trial, search_sample, tune
from painter_core.classifiers.validation import Validation
from painter_core.models.examples import load_examples
from painter_core.models.registry import find_version
from painter_core.open_set.fitting import fit_scorer
from painter_core.open_set.reference_index import ReferenceIndex
from painter_core.open_set.zero_shot import TextEmbeddings
from painter_core.parallel import cores
from painter_core.recipes.loading import load_recipe
from painter_core.recipes.recipe import Search
from painter_core.workspace import open_workspace

GRID = {"C": [1.0, 10.0, 100.0], "gamma": [0.25, 1.0]}
WIDTHS = {"default": 9728, "dino": 14_208}


def search(arguments):
    workspace = open_workspace()
    card = find_version(workspace, arguments.model).card
    examples = load_examples(workspace, card.dataset, card.network)[0]
    examples = examples.take(spread_over_classes(examples.labels, arguments.works))
    points = Preprocessing.fit("scale", examples).apply(examples.embeddings)
    validation = Validation(replace(examples, embeddings=points), 5, 0)

    started = time.perf_counter()
    space = {"preprocess": ["none"], "kernel": ["rbf"]} | GRID
    trials = tune(
        classifier_named("svm"), space, validation, Search(method="grid", metric="accuracy")
    )
    ours = time.perf_counter() - started
    print(f"painter: {ours:.1f} s, best accuracy {best_trial(trials).accuracy:.4f}")

    started = time.perf_counter()
    grid = GRID | {"gamma": [gamma / spread(points) for gamma in GRID["gamma"]]}
    peer = GridSearchCV(
        SVC(), grid, cv=PredefinedSplit(validation.folds), refit=False, n_jobs=cores()
    )
    peer.fit(points, examples.labels)
    theirs = time.perf_counter() - started
    print(
        f"GridSearchCV: {theirs:.1f} s, best accuracy {peer.best_score_:.4f}; {theirs / ours:.1f}×"
    )


def scale(arguments):
    rng, rows = np.random.default_rng(0), np.arange(arguments.works)
    labels, width = rows % arguments.labels, WIDTHS[arguments.recipe]
    centres = 0.12 * rng.standard_normal((arguments.labels, width), np.float32)
    embeddings, *views = np.empty((1 + arguments.views, len(rows), width), np.float16)
    for view, part in product([embeddings, *views], in_blocks(rows)):
        view[part] = centres[labels[part]] + rng.standard_normal((len(part), width), np.float32)
    examples = Examples(embeddings, labels, rows, arguments.labels, labels >= 0)
    names = centres[:, -512:] + 0.03 * rng.standard_normal((len(centres), 512), np.float32)
    names /= np.linalg.norm(names, axis=1, keepdims=True)
    repeated, recipe = examples.with_views(views), load_recipe(arguments.recipe)
    texts = TextEmbeddings(names, -names, (512,)) if recipe.backbone.text else None

    started, kind = time.perf_counter(), classifier_named(recipe.classifier.name)
    trials = tune(kind, kind.space, Validation(search_sample(examples), 5, 0), recipe.search)
    references = ReferenceIndex.fit(examples, embeddings[:0], embeddings[:1] + 9)
    fitted = fit_scorer(kind, best_trial(trials).params, repeated, references, recipe, texts)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{time.perf_counter() - started:.0f} s, {peak:.1f} GB, {fitted.metrics}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    one, other = commands.add_parser("search"), commands.add_parser("scale")
    one.add_argument("--model", default="champion")
    one.add_argument("--works", type=int, default=2500)
    one.set_defaults(run=search)
    other.add_argument("works", type=int)
    other.add_argument("labels", type=int)
    other.add_argument("--recipe", choices=WIDTHS, default="default")
    other.add_argument("--views", type=int, default=load_recipe("default").views)
    other.set_defaults(run=scale)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
