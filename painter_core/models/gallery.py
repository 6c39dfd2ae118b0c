"""The catalog works that a model can show as evidence."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from painter_core.models.learned import pack_learned, unpack_learned
from painter_core.open_set.recognition import CatalogEntry, CatalogWork

_INDEX = "index"
_OTHER_ENTRIES = "other_entries"  # since model format 8


class Doubt(NamedTuple):
    """A work that the model, without having learned it, gives to someone else."""

    image: str
    rival: str
    probability: float


@dataclass(frozen=True)
class Gallery:
    works: list[CatalogWork]
    """In the order of the model's references."""
    signatures: dict[str, bytes]
    doubts: list[Doubt]
    other_entries: list[CatalogEntry]
    """The works of the model's collections that are not in its dataset."""

    @property
    def entries(self) -> list[CatalogEntry]:
        return [*(CatalogEntry(work, [work.label]) for work in self.works), *self.other_entries]

    @cached_property
    def labels(self) -> np.ndarray:
        """As positions in the model's sorted labels."""
        return np.unique([work.label for work in self.works], return_inverse=True)[1]

    def to_bytes(self) -> bytes:
        tables = {_INDEX: [self.works, self.doubts], _OTHER_ENTRIES: self.other_entries}
        return pack_learned(
            self.signatures | {k: json.dumps(v).encode() for k, v in tables.items()}
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        signatures = unpack_learned(data)
        works, doubts = json.loads(signatures.pop(_INDEX))
        others = json.loads(signatures.pop(_OTHER_ENTRIES, b"[]"))
        return cls(
            [CatalogWork(*work) for work in works],
            signatures,
            [Doubt(*doubt) for doubt in doubts],
            [CatalogEntry(CatalogWork(*work), *fields) for work, *fields in others],
        )
