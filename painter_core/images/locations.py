"""Locations and file names as text."""

import posixpath
from pathlib import Path

from painter_core.errors import UsageError
from painter_core.storage.s3 import is_s3


def absolute(location: str) -> str:
    """One spelling for a local path or an `s3://` URL."""
    if is_s3(location):
        return location.rstrip("/")
    if "://" in location or not location:
        raise UsageError(f"painter cannot read '{location}'.", "Give a local path or an s3:// URL.")
    resolved = str(Path(location).expanduser().resolve())
    if printable(resolved) != resolved:
        raise UsageError(
            f"The path {printable(resolved)} is not valid UTF-8.",
            "Rename it, or give the folder above it.",
        )
    return resolved


def parent(location: str) -> str:
    return posixpath.dirname(location) if is_s3(location) else str(Path(location).parent)


def printable(name: str) -> str:
    r"""A file name with each byte that is not UTF-8 written as `\xNN`."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
