"""Today's catalog, as one model sees it: spellings change and artists merge after training."""

from collections import defaultdict
from functools import cached_property

from painter_core.catalog.artists import Artist, resolve
from painter_core.catalog.names import fold
from painter_core.database import artists, images, works
from painter_core.datasets.selection import Target, labels_of
from painter_core.models.gallery import Gallery
from painter_core.open_set.recognition import CatalogEntry, CatalogIndex, CatalogWork
from painter_core.workspace import Workspace


class CatalogView:
    def __init__(self, workspace: Workspace, target: Target, model_labels: tuple[str, ...]) -> None:
        self.workspace, self.target = workspace, target
        with workspace.database.read() as db:
            self.works = works.with_images(db)
            self.labels = labels_of(self.works, target)
            texts = {*model_labels, *self.labels.values()}
            if target == "artist":
                self._identities = resolve({*texts, *artists.spellings(db)}, artists.aliases(db))
            else:
                self._identities = {text: Artist(fold(text), text) for text in texts}
        self.model_labels = {self.get_key(label): label for label in model_labels}
        """The model's labels, by their key in today's catalog."""
        self.spellings: dict[str, set[str]] = defaultdict(set)
        """The same, but with every one of those that the catalog has merged since."""
        for label in model_labels:
            self.spellings[self.get_key(label)].add(label)

    def get_key(self, label: str) -> str:
        """Return what two spellings of one label have in common."""
        return self._identities[label].key if label in self._identities else label

    def get_model_label(self, label: str) -> str | None:
        """Return `label` as the model spells it, if the model has it."""
        return self.model_labels.get(self.get_key(label))

    @cached_property
    def entries(self) -> list[CatalogEntry]:
        """One for each work that has an image."""
        entries = []
        for work in self.works:
            label = self.labels.get(work, "")
            model_labels = sorted(self.spellings.get(self.get_key(label), ()))
            is_qualified = self.target == "artist" and bool(work.artist and work.qualifier)
            if is_qualified:
                label = f"{work.qualifier} {work.artist}"
            catalog_work = CatalogWork(work.sha256, label, work.title, work.collection, work.path)
            entries.append(CatalogEntry(catalog_work, model_labels, is_qualified))
        return entries

    def build_index(self, gallery: Gallery) -> CatalogIndex:
        """Index every catalog work, and those works of `gallery` that are not in this catalog."""
        catalog_images = {work.sha256 for work in self.works}
        with self.workspace.database.read() as db:
            signatures = images.signatures(db, list(catalog_images - gallery.signatures.keys()))
        absent = [entry for entry in gallery.entries if entry.work.sha256 not in catalog_images]
        embedded = {work.sha256 for work in gallery.works}
        return CatalogIndex([*self.entries, *absent], gallery.signatures | signatures, embedded)
