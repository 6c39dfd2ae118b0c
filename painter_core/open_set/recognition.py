"""Recognizing an image of a catalog work, so that it is never given another name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from painter_core.images.copies import NearDuplicateIndex, filter_near_duplicates, signature
from painter_core.open_set.verdicts import ImageScores, Override
from painter_core.parallel import thread_map


class CatalogWork(NamedTuple):
    sha256: str
    label: str
    """With its qualifier, if it has one. Empty if the catalog names nobody."""
    title: str | None
    collection: str
    path: str

    def __str__(self) -> str:
        description = ", ".join(filter(None, [self.label, self.title])) or "Unlabelled"
        return f"{description} ({self.collection}: {self.path})"


class CatalogEntry(NamedTuple):
    work: CatalogWork
    model_labels: Sequence[str]
    """The model's spellings of the work's label: several after a merge, none if it lacks it."""
    is_qualified: bool = False


class Query(NamedTuple):
    sha256: str
    thumbnail: bytes


class CatalogIndex:
    """Catalog works by image hash.

    A model finds the images in `embedded` as an image's nearest neighbors. The others are searched
    by their layout. `signatures` has both.
    """

    def __init__(
        self,
        entries: Iterable[CatalogEntry],
        signatures: Mapping[str, bytes],
        embedded: Collection[str],
    ) -> None:
        self.entries: dict[str, list[CatalogEntry]] = defaultdict(list)
        for entry in entries:
            self.entries[entry.work.sha256].append(entry)
        self._signatures = signatures
        self._unembedded = sorted(self.entries.keys() - embedded)

    def find_matches(
        self, queries: Sequence[Query], neighbors: Sequence[Sequence[str]]
    ) -> list[list[CatalogEntry]]:
        """Return the works that show the same painting as each query, labelled ones first.

        `neighbors` has the hashes of each query's nearest embedded images.
        """
        signatures = thread_map(signature, [query.thumbnail for query in queries])
        similar = self._layout_index.find_candidates(signatures)

        def verify_candidates(row: int) -> list[CatalogEntry]:
            images = [*neighbors[row], *(self._unembedded[index] for index in similar[row])]
            images = [image for image in images if image != queries[row].sha256]
            indices = filter_near_duplicates(signatures[row], [self._signatures[i] for i in images])
            matched = [queries[row].sha256, *(images[index] for index in indices)]
            entries = [entry for image in matched for entry in self.entries.get(image, ())]
            return sorted(entries, key=lambda entry: not entry.work.label)

        return thread_map(verify_candidates, range(len(queries)))

    @cached_property
    def _layout_index(self) -> NearDuplicateIndex:
        return NearDuplicateIndex([self._signatures[image] for image in self._unembedded])


def apply_catalog_label(scores: ImageScores, matches: Sequence[CatalogEntry]) -> ImageScores:
    """Record what the catalog says of an image. An unlabelled work may still be attributed."""
    labelled = [entry for entry in matches if entry.work.label]
    if not labelled:
        return scores
    override: Override
    if any(entry.is_qualified for entry in labelled):
        override = "catalog_qualified"
    elif not any(entry.model_labels for entry in labelled):
        override = "catalog_outside_model"
    elif not all(scores.names[0] in entry.model_labels for entry in labelled):
        override = "catalog_disagrees"
    else:
        override = "blank" if scores.override == "blank" else "catalog_agrees"
    labels = "; ".join(sorted({entry.work.label for entry in labelled}))
    return scores._replace(override=override, catalog_artist=labels)
