"""Naming collections."""

import posixpath
from collections.abc import Iterable, Mapping

from painter_core.errors import UsageError
from painter_core.identity import fingerprint

_GENERIC = {"catalog", "catalogue", "labels", "metadata", "index", "data", "images", "works"}


def default_name(source: str, taken: Mapping[str, str]) -> str:
    """The name that `source` already has among `taken` (name to source), or a new one."""
    if known := [name for name, other in taken.items() if other == source]:
        return known[0]
    folder, name = posixpath.split(source.replace("\\", "/"))
    while posixpath.splitext(name)[1].lower() in {".zip", ".csv", ".tsv", ".txt", ".xlsx"}:
        name = posixpath.splitext(name)[0]
    if name.lower() in _GENERIC:
        name = posixpath.basename(folder) or name
    return name if name and name not in taken else f"{name}-{fingerprint(source)[:6]}"


def require_collections(wanted: Iterable[str], existing: Mapping[str, str]) -> None:
    for name in wanted:
        if name not in existing:
            raise UsageError(
                f"There is no collection named '{name}'.",
                f"Choose from: {', '.join(existing)}."
                if existing
                else "Run `painter ingest` first.",
            )
