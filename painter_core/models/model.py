"""A trained model, ready to answer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from painter_core.attribution.heat_maps import heat_map, hide
from painter_core.attribution.rows import Attribution
from painter_core.classifiers.contract import Matrix
from painter_core.classifiers.geometry import in_blocks
from painter_core.classifiers.pipeline import Pipeline
from painter_core.classifiers.registry import classifier_named
from painter_core.embeddings.embedder import Embedder
from painter_core.errors import UnreadableError
from painter_core.identity import StoredObject
from painter_core.images.blanks import is_blank
from painter_core.images.reading import Reading, read_image
from painter_core.models.card import ModelCard
from painter_core.models.gallery import Gallery
from painter_core.open_set.known_share import check_known_share
from painter_core.open_set.legacy import LegacyRanker, LegacyZeroShot
from painter_core.open_set.ranking import FeatureExtractor
from painter_core.open_set.recognition import CatalogIndex, CatalogWork, Query, apply_catalog_label
from painter_core.open_set.reference_index import ReferenceIndex
from painter_core.open_set.scorer import OpenSetRanker, Ranker, Scorer
from painter_core.open_set.zero_shot import ZeroShotScorer
from painter_core.parallel import chunks, thread_map
from painter_core.settings import read_settings

FileName = str | PathLike[str]

_BATCH_SIZE = 256
_NEIGHBOR_COUNT = 3
_DUPLICATE_CANDIDATE_COUNT = 12  # the nearest works that are checked for the same painting


class Model:
    """`card` describes the model. Its parts are read when they are first needed."""

    def __init__(self, card: ModelCard, read: Callable[[StoredObject], bytes]) -> None:
        self.card = card
        self._read = read
        self._settings = read_settings()

    def attribute(
        self, paths: Iterable[FileName] | FileName, known_share: float | None = None
    ) -> list[Attribution]:
        """Return one result for each image file, in order. A bad file's verdict is `unreadable`.

        The files are one run. Its `known_share` is estimated from them, unless it is given.
        """
        check_known_share(known_share, is_supported=self.card.scorer is not None)
        names = [fspath(p) for p in ([paths] if isinstance(paths, str | PathLike) else paths)]
        rows = []
        for batch in chunks(names, _BATCH_SIZE):
            readings = thread_map(self._read_file, batch)
            reduced = [reading.reduced for reading in readings if reading.reduced]
            queries = [Query(r.sha256, r.thumbnail) for r in readings if r.sha256 and r.thumbnail]
            scored = []
            if reduced:
                scored = self.score_images(self.embedder.embed(reduced), queries, self._catalog)
            rows += attach(scored, batch, readings)
        return self.decide_run(rows, known_share)

    def heat_map(self, path: FileName) -> Matrix:
        """A grid over the image, from 0 to 1: how much each region supports the first candidate."""
        reading = self._read_file(path)
        if reading.reduced is None:
            raise UnreadableError(f"{path}: {reading.error}")
        return self.heat_of(reading.reduced)

    def heat_of(self, reduced: bytes) -> Matrix:
        return heat_map(reduced, self.card.network.backbone.trim, self.score_without)

    def load(self) -> None:
        """Read now what `score_images` would read when it is first called."""
        _ = self.scorer

    def score_without(self, reduced: bytes, masks: NDArray[np.bool_]) -> Matrix:
        """The score of an image's first candidate, with each mask's cells hidden."""
        first = self.scores(self.embedder.embed([reduced])).argmax()
        hidden = hide(reduced, masks, self.card.network.backbone.trim)
        return self.scores(self.embedder.embed(hidden, trimmed=True))[:, first]

    def scores(self, embeddings: Matrix) -> Matrix:
        """Return the logits by which labels are ranked, (n_images, n_labels)."""
        return np.concatenate([self.scorer.score(batch).logits for batch in in_blocks(embeddings)])

    def score_images(
        self, embeddings: Matrix, queries: Sequence[Query] = (), catalog: CatalogIndex | None = None
    ) -> list[Attribution]:
        """Return rows with scores and evidence, but no path, and no verdict until `decide_run`.

        With a query for each embedding, blank images are flagged, and works of `catalog` found.
        """
        rows: list[Attribution] = []
        for batch in in_blocks(embeddings):
            rows += self._score_batch(batch, queries[len(rows) : len(rows) + len(batch)], catalog)
        return rows

    def decide_run(
        self, rows: Sequence[Attribution], known_share: float | None = None
    ) -> list[Attribution]:
        """Give verdicts to all the rows of one run."""
        policy = self.card.verdict_policy
        run = policy.summarize_run([row.scores for row in rows if row.scores], known_share)
        return [
            row.apply_decision(policy.decide(row.scores, run)) if row.scores else row
            for row in rows
        ]

    def _score_batch(
        self, embeddings: Matrix, queries: Sequence[Query], catalog: CatalogIndex | None
    ) -> Iterable[Attribution]:
        batch, works = self.scorer.score(embeddings), self.gallery.works
        nearest = [self._find_nearest(distances) for distances in batch.distances]
        hashes = [[work.sha256 for work in neighbors] for neighbors in nearest]
        matches = catalog.find_matches(queries, hashes) if catalog else [[] for _ in nearest]
        for row, scores in enumerate(batch.images):
            if queries and queries[row].thumbnail and is_blank(queries[row].thumbnail):
                scores = scores._replace(override="blank")
            same_painting = matches[row][0].work if matches[row] else None
            has_first_label = self.gallery.labels == batch.logits[row].argmax()
            first_work = works[np.where(has_first_label, batch.distances[row], np.inf).argmin()]
            cited = filter(None, [*nearest[row][:_NEIGHBOR_COUNT], first_work, same_painting])
            yield Attribution(
                verdict="uncertain",
                neighbours=tuple({work.sha256: work for work in cited}.values()),
                copy_of=same_painting,
                scores=apply_catalog_label(scores, matches[row]),
            )

    def _find_nearest(self, distances: Matrix) -> list[CatalogWork]:
        count = _DUPLICATE_CANDIDATE_COUNT
        closest = np.argpartition(distances, min(count, len(distances) - 1))[:count]
        return [self.gallery.works[index] for index in closest[np.argsort(distances[closest])]]

    def _read_file(self, path: FileName) -> Reading:
        return read_image(lambda: Path(path).open("rb"), self._settings.max_pixels)

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.card.network, self._read, self._settings.float32)

    @cached_property
    def gallery(self) -> Gallery:
        return Gallery.from_bytes(self._read(self.card.gallery))

    @cached_property
    def scorer(self) -> Scorer:
        kind = classifier_named(self.card.recipe.classifier.name)
        classifier = Pipeline.from_bytes(kind, self._read(self.card.classifier))
        references = ReferenceIndex.from_bytes(self._read(self.card.references))
        return Scorer(self.card.labels, classifier, references, self._load_ranker(references))

    def _load_ranker(self, references: ReferenceIndex) -> Ranker:
        card, work_labels = self.card, self.gallery.labels[: references.learned[0]]
        if card.scorer:
            stored = card.zero_shot
            zero_shot = ZeroShotScorer.from_bytes(self._read(stored)) if stored else None
            extractor = FeatureExtractor(work_labels, card.scorer.count_exponent, zero_shot)
            return OpenSetRanker(card.scorer, extractor, card.recipe.verdicts.shortlist)
        assert card.calibration and card.thresholds
        repute = LegacyZeroShot.from_bytes(self._read(card.repute)) if card.repute else None
        return LegacyRanker(
            references, work_labels, card.calibration, card.thresholds, card.nearness, repute
        )

    @cached_property
    def _catalog(self) -> CatalogIndex:
        """The catalog as it was in training, for a model that has no workspace."""
        embedded = {work.sha256 for work in self.gallery.works}
        return CatalogIndex(self.gallery.entries, self.gallery.signatures, embedded)


def attach(
    answers: Iterable[Attribution], paths: Iterable[str], readings: Iterable[Reading]
) -> list[Attribution]:
    """A row for each file. `answers` are those of the readable files, in order."""
    remaining = iter(answers)
    return [
        Attribution(path, reading.sha256, reason=reading.error, error=reading.error)
        if reading.error
        else replace(next(remaining), path=path, sha256=reading.sha256)
        for path, reading in zip(paths, readings, strict=True)
    ]
