"""Pictures for reports: thumbnails of images and of catalog works, and heat maps."""

import base64
from collections.abc import Collection

from painter_core.attribution import heat_maps
from painter_core.errors import UsageError
from painter_core.images.folders import read_files
from painter_core.images.sources import File
from painter_core.images.stored import thumbnail_shelf
from painter_core.models.model import Model
from painter_core.parallel import chunks
from painter_core.progress import progress
from painter_core.storage.shards import Shelf
from painter_core.workspace import Workspace

MOST_HEAT_MAPS = 1000


def data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def pictures(workspace: Workspace, model: Model, images: Collection[str]) -> dict[str, bytes]:
    """Thumbnails. An imported model's works are not in this store, and show their signatures."""
    found, small = thumbnail_shelf(workspace).get(images), model.gallery.signatures
    return {image: small[image] for image in images if image in small} | found


def inline_pictures(workspace: Workspace, model: Model, images: Collection[str]) -> dict[str, str]:
    return {image: data_url(jpeg) for image, jpeg in pictures(workspace, model, images).items()}


def heat_map_shelf(workspace: Workspace, model: Model) -> Shelf:
    return Shelf(workspace, f"heat-maps/{model.card.identity}-{heat_maps.VERSION}")


def draw_heat_maps(workspace: Workspace, model: Model, files: list[File]) -> None:
    if len(files) > MOST_HEAT_MAPS:
        raise UsageError(
            f"Heat maps are slow, and are drawn for at most {MOST_HEAT_MAPS:,} images.",
            "Put the images of interest in a folder of their own.",
        )
    shelf = heat_map_shelf(workspace, model)
    with progress("Drawing heat maps", len(files)) as advance:
        for some in chunks(files, 8):
            readings = read_files(list(some), workspace.settings, [shelf])
            new = {r.sha256: r.reduced for r in readings if r.sha256 and r.reduced}
            shelf.put({k: heat_maps.overlay(v, model.heat_of(v)) for k, v in new.items()})
            advance(len(some))
