"""Which stored images show the same painting."""

from collections.abc import Iterable

import numpy as np

from painter_core.database import images
from painter_core.images.copies import find_copies
from painter_core.workspace import Workspace


class Paintings:
    """Groups of copies. A painting is named by the least hash among its images."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._parents: dict[str, str] = {}
        for one, other in pairs:
            first, second = sorted((self.of(one), self.of(other)))
            if first != second:
                self._parents[second] = first

    def of(self, image: str) -> str:
        parents = self._parents
        while image in parents:
            parents[image] = parents.get(parents[image], parents[image])
            image = parents[image]
        return image


def group_paintings(workspace: Workspace) -> Paintings:
    """Compare the images that have not been compared yet, and return the groups."""
    with workspace.database.read() as db:
        rows = list(images.every_signature(db)) if images.any_uncompared(db) else []
    if rows:
        hashes, signatures, compared = zip(*rows, strict=True)
        found = find_copies(signatures, ~np.array(compared))
        pairs = [(hashes[one], hashes[other]) for one, other in found]
        with workspace.database.write() as db:
            images.add_copies(db, pairs, [image for image, _, done in rows if not done])
    with workspace.database.read() as db:
        return Paintings(images.copy_pairs(db))
