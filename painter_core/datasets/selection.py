"""Which works and labels a model is to learn."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field

from painter_core.catalog.names import fold
from painter_core.catalog.vocabulary import NO_NAME

if TYPE_CHECKING:
    from painter_core.database.works import Work

Target = Literal["artist", "style", "genre"]


class Selection(BaseModel, frozen=True):
    target: Target = "artist"
    collections: tuple[str, ...] = ()
    min_works: int = Field(default=20, ge=1)
    top_artists: int | None = Field(default=None, ge=2)
    qualifiers: tuple[str, ...] = ()

    def choose(self, counts: Mapping[str, int]) -> set[str]:
        """The labels that have enough works. Ties for the last place go by name."""
        enough = [label for label, count in counts.items() if count >= self.min_works]
        return set(sorted(enough, key=lambda label: (-counts[label], label))[: self.top_artists])


def labels_of(
    works: Iterable["Work"], target: Target, accepted: Iterable[str] = ()
) -> dict["Work", str]:
    """The label of each work that has one. A qualified attribution ("Workshop of") is none."""
    if target == "artist":
        firm = {None, *accepted}
        return {work: work.artist for work in works if work.artist and work.qualifier in firm}
    texts = {work: text for work in works if (text := getattr(work, target))}
    shown = {fold(text): text for text in sorted(set(texts.values()), reverse=True)}
    spelling = {text: shown[fold(text)] for text in set(texts.values())}
    real = {text for text in spelling if fold(text) and fold(text) not in NO_NAME}
    return {work: spelling[text] for work, text in texts.items() if text in real}


def conflicts(labels: Mapping["Work", str]) -> set[str]:
    """The images whose very bytes are catalogued under more than one label."""
    by_image = defaultdict(set)
    for work, label in labels.items():
        by_image[work.sha256].add(label)
    return {image for image, found in by_image.items() if len(found) > 1}
