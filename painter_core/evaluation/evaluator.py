"""The works on which a model may fairly be scored, and its predictions for them."""

from collections.abc import Iterable
from dataclasses import dataclass

from painter_core.attribution.rows import Attribution
from painter_core.database.models import Version
from painter_core.database.works import Work
from painter_core.datasets.selection import conflicts
from painter_core.embeddings.stored import embed_catalog_images, stored_embeddings
from painter_core.identity import fingerprint
from painter_core.images.paintings import group_paintings
from painter_core.images.stored import thumbnail_shelf
from painter_core.models.registry import learned_images, network_of, open_model
from painter_core.open_set.recognition import Query
from painter_core.parallel import chunks
from painter_core.workspace import Workspace
from painter_core.workspace.catalog import CatalogView

_BATCH_SIZE = 2048


@dataclass(frozen=True)
class EvaluationSet:
    true_labels: dict[str, str]
    """By image hash, as the model spells them. They include labels that the model lacks."""
    works: dict[str, Work]
    excluded: int

    @property
    def state(self) -> str:
        return fingerprint(self.true_labels, self.excluded)


class Evaluator:
    """One model against the catalog as it is now, with today's labels."""

    def __init__(self, workspace: Workspace, version: Version) -> None:
        self.workspace, self.version = workspace, version
        self.model = open_model(workspace, version.name)
        self.catalog = CatalogView(workspace, version.card.target, version.card.labels)
        self.paintings = group_paintings(workspace)  # last, so that it covers every work above
        self._conflicts = conflicts(self.catalog.labels)
        self._learned = {self.paintings.of(image) for image in learned_images(workspace, version)}

    def select_works(self, scope: Iterable[Work]) -> EvaluationSet:
        """Keep the labelled works that the model did not learn, whoever painted them."""
        true_labels, works, excluded = {}, {}, 0
        for work in scope:
            if (label := self.catalog.labels.get(work)) is None:
                continue
            if work.sha256 in self._conflicts or self.paintings.of(work.sha256) in self._learned:
                excluded += 1
            else:
                true_labels[work.sha256] = self.normalize_label(label)
                works[work.sha256] = work
        return EvaluationSet(true_labels, works, excluded)

    def predict(self, images: list[str], view: int = 0) -> list[Attribution]:
        """Attribute `images` as one run, but without looking them up in the catalog."""
        network, rows = self.version.card.network, []
        embed_catalog_images(self.workspace, network_of(self.workspace, self.version), images, view)
        for batch in chunks(images, _BATCH_SIZE):
            thumbnails = thumbnail_shelf(self.workspace).get(batch)
            queries = [Query(image, thumbnails.get(image, b"")) for image in batch]
            embeddings = stored_embeddings(self.workspace, network, batch, view)
            rows += self.model.score_images(embeddings, queries)
        return self.model.decide_run(rows)

    def normalize_label(self, label: str) -> str:
        """Return one spelling for labels that the catalog has merged since training."""
        return self.catalog.get_model_label(label) or label
