"""Finding models by version or alias, and moving them in and out of the workspace."""

import re
from functools import lru_cache
from pathlib import Path

from painter_core.database import images, models, networks
from painter_core.database.models import Version
from painter_core.errors import PainterError, UsageError
from painter_core.models.archive import read_archive, write_archive
from painter_core.models.learned import unpack_learned
from painter_core.models.model import Model
from painter_core.workspace import Workspace

CHAMPION = "champion"


def champion_alias(target: str) -> str:
    return CHAMPION if target == "artist" else f"{target}-{CHAMPION}"


def find_version(workspace: Workspace, reference: str) -> Version:
    """`reference` is a version (`v3` or `3`) or an alias."""
    with workspace.database.read() as db:
        aliases = models.alias_versions(db)
        numbered = re.fullmatch(r"v?([0-9]{1,9})", reference)
        number = int(numbered[1]) if numbered else aliases.get(reference)
        if number and (found := models.by_number(db, number)):
            return found
    if reference.endswith(CHAMPION) or not aliases:
        raise PainterError(
            f"There is no model '{reference}' yet.",
            "Run `painter ingest SOURCE` and `painter train`, or `painter models import FILE`.",
        )
    raise UsageError(f"There is no model '{reference}'.", "`painter models list` shows them.")


@lru_cache(maxsize=2)
def open_model(workspace: Workspace, version: str) -> Model:
    return Model(find_version(workspace, version).card, workspace.store.get)


def network_of(workspace: Workspace, version: Version) -> str:
    """The id of a model's network, which is registered here if the model was imported."""
    network = version.card.network
    with workspace.database.write() as db:
        networks.add(db, network.fingerprint, network)
    return network.fingerprint


def learned_images(workspace: Workspace, version: Version) -> set[str]:
    return set(unpack_learned(workspace.store.get(version.card.learned)))


def export_model(workspace: Workspace, reference: str, path: Path) -> Version:
    version = find_version(workspace, reference)
    write_archive(path, version.card, workspace.store.get)
    return version


def import_model(workspace: Workspace, path: Path) -> Version:
    card, parts = read_archive(path)
    for part, data in parts.items():
        workspace.store.write(part.key, data)
    with workspace.database.write() as db:
        # With their signatures here, copies of what the model learned stay out of its scores.
        images.add(db, unpack_learned(parts[card.learned]))
        return models.add(db, card)
