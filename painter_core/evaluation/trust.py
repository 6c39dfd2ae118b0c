"""The evaluation report: how far a model's answers can be trusted."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from painter_core.attribution.evidence import inline_pictures
from painter_core.attribution.rows import Attribution
from painter_core.embeddings.stored import stored_embeddings
from painter_core.evaluation import published
from painter_core.evaluation.breakdown import Breakdown, Share
from painter_core.evaluation.evaluator import EvaluationSet, Evaluator
from painter_core.evaluation.metrics import check_first_candidates
from painter_core.evaluation.results import Evaluation
from painter_core.identity import fingerprint
from painter_core.models.gallery import Doubt
from painter_core.open_set.recognition import CatalogWork
from painter_core.reports.pages import store_page

_RESCANNED = 250
_FRESH_VIEW = 101  # one that no recipe trains on
_DOUBTS = 30


def write_evaluation_report(
    evaluator: Evaluator, selected: EvaluationSet, evaluation: Evaluation
) -> str:
    workspace, version = evaluator.workspace, evaluator.version
    images, true_labels = list(selected.true_labels), list(selected.true_labels.values())
    predictions = evaluator.predict(images)
    is_right = check_first_candidates(predictions, true_labels, evaluator.normalize_label)

    by_collection = defaultdict(list)
    for image, hit in zip(images, is_right, strict=True):
        by_collection[selected.works[image].collection].append(hit)
    doubts = _list_doubts(evaluator, selected, dict(zip(images, predictions, strict=True)))
    return store_page(
        workspace.store,
        f"evaluations/{version.name}-{fingerprint(evaluation.scope)}",
        "evaluation.html",
        evaluation=evaluation,
        card=version.card,
        confidence=np.array([row.candidates[0].probability for row in predictions]),
        right=is_right,
        collections=[Share(name, len(hits), fmean(hits)) for name, hits in by_collection.items()],
        work_count_groups=[
            Share(group.learned_works, group.works, group.accuracy)
            for group in evaluation.by_work_count
        ],
        rescanned=_score_augmented(evaluator, selected, dict(zip(images, is_right, strict=True))),
        doubts=doubts,
        pictures=inline_pictures(workspace, evaluator.model, {work.sha256 for work, _ in doubts}),
        breakdown=_break_down_known_works(evaluator, selected),
        published=published,
    )


def _break_down_known_works(evaluator: Evaluator, selected: EvaluationSet) -> Breakdown | None:
    card = evaluator.version.card
    indices = {label: index for index, label in enumerate(card.labels)}
    known = {image: indices[x] for image, x in selected.true_labels.items() if x in indices}
    if not known:
        return None
    embeddings = stored_embeddings(evaluator.workspace, card.network, list(known))
    return Breakdown.of(
        evaluator.model.scores(embeddings), np.array([*known.values()]), card.labels
    )


def _score_augmented(
    evaluator: Evaluator, selected: EvaluationSet, is_right: dict[str, bool]
) -> list[Share]:
    images = sorted(is_right)[:_RESCANNED]
    true_labels = [selected.true_labels[image] for image in images]
    predictions = evaluator.predict(images, _FRESH_VIEW)
    augmented = check_first_candidates(predictions, true_labels, evaluator.normalize_label)
    return [
        Share("As catalogued", len(images), fmean(is_right[image] for image in images)),
        Share("Rescanned", len(images), float(augmented.mean())),
    ]


def _list_doubts(
    evaluator: Evaluator, selected: EvaluationSet, predictions: dict[str, Attribution]
) -> list[tuple[CatalogWork, Doubt]]:
    """Today's labels of the scored works, and of the learned ones as cross-validation saw them."""
    labels, doubts = evaluator.catalog.labels, {d.image: d for d in evaluator.model.gallery.doubts}
    doubts |= {image: Doubt(image, *row.candidates[0]) for image, row in predictions.items()}
    collections = {work.collection for work in selected.works.values()}
    listed = {work.sha256: work for work in labels if work.collection in collections}
    found = []
    for image, work in (listed | selected.works).items():
        label = evaluator.normalize_label(labels[work])
        if image in doubts and evaluator.normalize_label(doubts[image].rival) != label:
            found.append(
                (CatalogWork(image, label, None, work.collection, work.path), doubts[image])
            )
    return sorted(found, key=lambda pair: -pair[1].probability)[:_DOUBTS]
