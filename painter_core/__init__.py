"""The domain of painter. `load_model` is the public Python API."""

from os import PathLike
from typing import TYPE_CHECKING

from painter_core.errors import PainterError

if TYPE_CHECKING:
    from painter_core.models.model import Model

__all__ = ["PainterError", "load_model"]


def load_model(path: str | PathLike[str]) -> "Model":
    """Open a file written by `painter models export`.

    The model needs no database, no Prefect and no network. `model.attribute(paths)` returns one
    `Attribution` for each path, in order.
    """
    from painter_core.models.archive import read_archive
    from painter_core.models.model import Model

    card, parts = read_archive(path)
    return Model(card, parts.__getitem__)
