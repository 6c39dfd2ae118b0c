"""Finding the files that a catalog lists: an exact match first, then an unambiguous near one."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from painter_core.images.folders import list_files
from painter_core.images.locations import printable
from painter_core.images.sources import File, Folder, find_file, source_at
from painter_core.storage.s3 import is_s3

Finder = Callable[[str], File | None]


def locate_files(paths: Iterable[str], beside: str, given: Sequence[str]) -> dict[str, File]:
    """Paths are relative to the locations `given`, or else to the catalog's own, `beside`."""
    places = given or [beside]
    local = [place for place in places if isinstance(source_at(place), Folder)]
    finders = [_in_folder(place) for place in local]
    # The catalog's own folder may be a whole home folder, so it is not searched through.
    if given or not local:
        finders.append(_among(lambda: [f for p in places for f in list_files(p, within_zips=True)]))
    found = {}
    for path in paths:
        for find in [find_file] if is_s3(path) else finders:
            if file := find(path):
                found[path] = file
                break
    return found


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", printable(name)).casefold()


def _in_folder(root: str) -> Finder:
    @cache
    def entries(folder: str) -> dict[str, list[str]]:
        names = defaultdict(list)
        try:
            for name in os.listdir(Path(root, folder)):  # noqa: PTH208
                names[_loose(name)].append(name)
        except (OSError, ValueError):
            pass
        return names

    def find(path: str) -> File | None:
        found = "/" if path.startswith("/") else ""
        for part in path.strip("/").split("/"):
            names = [part] if part == ".." else entries(found).get(_loose(part), [])
            if part not in names and len(names) != 1:
                return None
            found = posixpath.join(found, part if part in names else names[0])
        return Folder(root).describe(found) if Path(root, found).is_file() else None

    return find


def _among(listing: Callable[[], list[File]]) -> Finder:
    """Also finds a file below a wrapping folder, and one listed by another machine's full path."""

    @cache
    def by_name() -> dict[str, list[File]]:
        files = defaultdict(list)
        for file in listing():
            files[_loose(posixpath.basename(file.name))].append(file)
        return files

    @cache
    def by_ending(name: str) -> dict[str, list[File]]:
        files = defaultdict(list)
        for file in by_name().get(name, []):
            files[f"={file.path}"].append(file)
            files[f"~{_loose(file.name)}"].append(file)
            for ending in _endings(_loose(file.name)):
                files[f"/{ending}"].append(file)
        return files

    def find(path: str) -> File | None:
        loose = _loose(path)
        if posixpath.basename(loose) not in by_name():
            return None
        files, keys = by_ending(posixpath.basename(loose)), [f"={path}", f"~{loose}", f"/{loose}"]
        if path.startswith("/") or path[1:3] == ":/":
            keys += [f"~{ending}" for ending in _endings(loose)]
        matches = next((files[key] for key in keys if key in files), [])
        return matches[0] if len(matches) == 1 else None

    return find


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(1, len(parts))]
