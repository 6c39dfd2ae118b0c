"""From a dataset's embeddings to a registered model."""

from importlib.metadata import version

import numpy as np

from painter_core.classifiers.contract import Indices
from painter_core.classifiers.registry import classifier_named
from painter_core.classifiers.validation import Validation
from painter_core.database import datasets, images, models
from painter_core.database.models import Version
from painter_core.datasets.freezing import members_of
from painter_core.embeddings.description import NetworkDescription
from painter_core.embeddings.stored import (
    decoy_embeddings,
    describe_network,
    stored_embeddings,
)
from painter_core.identity import fingerprint
from painter_core.images import rescans
from painter_core.models.card import FORMAT, ModelCard
from painter_core.models.examples import learned_by_network, load_examples
from painter_core.models.gallery import Doubt, Gallery
from painter_core.models.learned import pack_learned
from painter_core.open_set.fitting import HeldOutPredictions, fit_scorer
from painter_core.open_set.reference_index import ReferenceIndex
from painter_core.recipes.recipe import Recipe
from painter_core.workspace import Workspace
from painter_core.workspace.catalog import CatalogView
from painter_core.workspace.text_embeddings import embed_names

_LIBRARIES = (
    "painter-attribution",
    "numpy",
    "onnxruntime",
    "open-clip-torch",
    "pillow",
    "scikit-learn",
    "timm",
    "torch",
)
_IN_THE_NETWORK_OR_DATASET = {"name", "backbone", "data", "fine_tuning", "network_from"}
_DOUBTS = 50


def fit_model(workspace: Workspace, dataset: str, network: str, recipe: Recipe) -> Version:
    """Tune and calibrate by cross-validation, then fit on train and val together."""
    description = describe_network(workspace, network)
    data = fingerprint(dataset, description.fingerprint)
    method = recipe.model_dump(exclude=_IN_THE_NETWORK_OR_DATASET)
    identity = fingerprint(data, method, rescans.VERSION, FORMAT, version(_LIBRARIES[0]))
    with workspace.database.read() as db:
        if known := models.by_identity(db, identity):
            return known
    card = _make(workspace, identity, dataset, description, recipe)
    with workspace.database.write() as db:
        return models.add(db, card)


def _make(
    workspace: Workspace, identity: str, dataset: str, network: NetworkDescription, recipe: Recipe
) -> ModelCard:
    from painter_core.classifiers.search import search_sample
    from painter_core.models.studies import run_study

    examples, names, hashes = load_examples(workspace, dataset, network)
    search, data = recipe.search, fingerprint(dataset, network.fingerprint)
    validation = Validation(search_sample(examples), search.folds, search.seed)
    params = run_study(workspace, data, validation, recipe.classifier, search)[0].params
    del validation

    tested = [member.sha256 for member in members_of(workspace, dataset, "test")]
    test = stored_embeddings(workspace, network, tested) if tested else examples.embeddings[:0]
    references = ReferenceIndex.fit(examples, test, decoy_embeddings(workspace, network))
    views = [stored_embeddings(workspace, network, hashes, n + 1) for n in range(recipe.views)]
    repeated = examples.with_views(views)
    with workspace.database.read() as db:
        target, works = datasets.target_of(db, dataset), datasets.catalog_works(db, dataset)
    kind = classifier_named(recipe.classifier.name)
    texts = embed_names(workspace, network, target, names)
    fitted = fit_scorer(kind, params, repeated, references, recipe, texts, target)

    ordered = [works[image] for image in [*hashes, *tested]]
    collections = tuple(sorted({work.collection for work in ordered}))
    other_entries = [
        entry
        for entry in CatalogView(workspace, target, tuple(names)).entries
        if entry.work.collection in collections and entry.work.sha256 not in works
    ]
    with workspace.database.read() as db:
        signatures = images.signatures(db, [*works, *(e.work.sha256 for e in other_entries)])
    doubts = _find_doubts(fitted.predictions, examples.labels, names, hashes)
    gallery = Gallery(ordered, signatures, doubts, other_entries)
    learned = {image: signatures[image] for image in hashes} | learned_by_network(
        workspace, network
    )
    zero_shot = fitted.ranker.extractor.zero_shot
    return ModelCard(
        identity=identity,
        target=target,
        labels=tuple(names),
        recipe=recipe,
        dataset=dataset,
        collections=collections,
        works=len(hashes),
        params=params,
        scorer=fitted.ranker.parameters,
        metrics=fitted.metrics,
        libraries={name: version(name) for name in _LIBRARIES},
        network=network,
        classifier=workspace.store.put("models", fitted.classifier.to_bytes(), ""),
        zero_shot=workspace.store.put("models", zero_shot.to_bytes(), "") if zero_shot else None,
        references=workspace.store.put("models", references.to_bytes(), ""),
        gallery=workspace.store.put("models", gallery.to_bytes(), ""),
        learned=workspace.store.put("models", pack_learned(learned), ""),
    )


def _find_doubts(
    predictions: HeldOutPredictions, labels: Indices, names: list[str], hashes: list[str]
) -> list[Doubt]:
    """An artist's only work is never doubted, since its label could not have been predicted."""
    work_counts = np.bincount(labels)
    doubts = (
        Doubt(hashes[row], names[predicted], round(float(probability), 4))
        for row, predicted, probability in zip(*predictions, strict=True)
        if predicted != labels[row] and work_counts[labels[row]] > 1
    )
    return sorted(doubts, key=lambda doubt: -doubt.probability)[:_DOUBTS]
