"""Values kept for each image (embeddings, reduced copies, thumbnails), packed into shards.

A shard is a safetensors file with a tensor named after each image's SHA-256. The database holds
each tensor's offset and hash, so a few values can be read and checked without the whole shard.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from painter_core.database import shards
from painter_core.database.shards import Entry
from painter_core.errors import DamagedError
from painter_core.identity import sha256
from painter_core.parallel import thread_map
from painter_core.workspace import Workspace

SHARD_IMAGES = 256
_GAP = 256 * 1024  # reading through a shorter gap is cheaper than another request
_READERS = 8


@dataclass(frozen=True)
class Shelf:
    """All the values of one kind, such as `embeddings/<fingerprint>`."""

    workspace: Workspace
    kind: str

    def holds(self, image: str) -> bool:
        with self.workspace.database.read() as db:
            return shards.holds(db, self.kind, image)

    def missing(self, images: Sequence[str]) -> list[str]:
        with self.workspace.database.read() as db:
            held = shards.held(db, self.kind, images)
        return [image for image in dict.fromkeys(images) if image not in held]

    def in_stored_order(self, images: Sequence[str]) -> list[str]:
        with self.workspace.database.read() as db:
            places = {e.image: (key, e.start) for key, e in shards.locate(db, self.kind, images)}
        return sorted(images, key=lambda image: places.get(image, (image, 0)))

    def put(self, values: Mapping[str, NDArray[Any] | bytes]) -> None:
        if not values:
            return
        data = safetensors.numpy.save(
            {
                image: np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
                for image, value in values.items()
            }
        )
        start = 8 + int.from_bytes(data[:8], "little")
        entries = []
        for image, tensor in json.loads(data[8:start]).items():
            first, end = (start + offset for offset in tensor["data_offsets"])
            entries.append(Entry(image, first, end - first, sha256(data[first:end])))
        stored = self.workspace.store.put(self.kind, data, ".safetensors")
        with self.workspace.database.write() as db:
            shards.add(db, self.kind, stored, entries)

    def get(self, images: Collection[str]) -> dict[str, bytes]:
        """The stored bytes for those of `images` that have any."""
        by_shard: dict[str, list[Entry]] = defaultdict(list)
        with self.workspace.database.read() as db:
            for key, entry in shards.locate(db, self.kind, list(images)):
                by_shard[key].append(entry)
        reads = [(key, run) for key, entries in by_shard.items() for run in _runs(entries)]
        found = thread_map(lambda read: self._read(*read), reads, _READERS)
        return {image: value for values in found for image, value in values.items()}

    def _read(self, key: str, entries: list[Entry]) -> dict[str, bytes]:
        span = range(entries[0].start, entries[-1].start + entries[-1].length)
        data = self.workspace.store.read(key, span) or b""
        values = {}
        for entry in entries:
            first = entry.start - span.start
            values[entry.image] = data[first : first + entry.length]
            if sha256(values[entry.image]) != entry.checksum:
                with self.workspace.database.write() as db:
                    shards.forget(db, key)
                raise DamagedError(
                    f"The shard {self.workspace.store.url}/{key} is damaged or missing, "
                    "and is no longer used.",
                    "Run the command again to rebuild it.",
                )
        return values


def _runs(entries: list[Entry]) -> Iterator[list[Entry]]:
    run: list[Entry] = []
    for entry in sorted(entries, key=lambda entry: entry.start):
        if run and entry.start - run[-1].start - run[-1].length > _GAP:
            yield run
            run = []
        run.append(entry)
    yield run
