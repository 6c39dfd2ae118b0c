"""Listing and reading the files at a location, whichever kind of source it is."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from painter_core.errors import UnreadableError, UsageError
from painter_core.images.loader import looks_like_image
from painter_core.images.reading import Reading, read_image
from painter_core.images.sources import Archive, File, Source, find_file, passed_over, source_at
from painter_core.parallel import cores, thread_map, thread_pool
from painter_core.settings import Settings
from painter_core.storage import s3
from painter_core.storage.shards import Shelf

_DOWNLOADS = 8

# Camera raw files and the like are here so that each gets a row that says it was not read.
_IMAGE_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .tif .tiff .webp .bmp .gif .heic .heif .avif .jp2 .j2k .jpf .jpx "  # noqa: SIM905
    ".jxl .psd .psb .dng .cr2 .cr3 .nef .arw .orf .raf .rw2".split()
)


def require(location: str) -> None:
    if not s3.is_s3(location) and not Path(location).exists():
        raise UsageError(f"{location} does not exist.", "Check the path.")


def has_image_suffix(name: str) -> bool:
    return posixpath.splitext(name.strip(' "'))[1].lower() in _IMAGE_SUFFIXES


def list_files(location: str, *, within_zips: bool = False) -> list[File]:
    """What a folder, archive or prefix holds, without system files; or the one file named."""
    if (file := find_file(location)) and file.suffix != ".zip":
        return [file]
    require(location)
    source = source_at(location)
    files = sorted(f for f in source.files() if not any(map(passed_over, f.name.split("/"))))
    if within_zips and not isinstance(source, Archive):
        zips = [file.name for file in files if file.suffix == ".zip" and "/" not in file.name]
        files += [member for name in zips for member in list_files(f"{location}/{name}")]
    return files


def only_images(files: list[File]) -> list[File]:
    """Those with an image's extension or, failing that, an image's content."""
    doubtful = [file for file in files if file.suffix not in _IMAGE_SUFFIXES]
    sources = {root: source_at(root) for root in {file.root for file in doubtful}}
    found = thread_map(lambda file: _has_image_header(sources[file.root], file), doubtful)
    others = {file for file, is_image in zip(doubtful, found, strict=True) if not is_image}
    return [file for file in files if file not in others]


def are_reachable(files: Sequence[File]) -> bool:
    """Whether this process sees the files as they were listed, perhaps on another machine."""
    return all(
        source_at(root).holds([file for file in files if file.root == root])
        for root in {file.root for file in files}
    )


@contextmanager
def file_reader(
    settings: Settings, shelves: list[Shelf]
) -> Iterator[Callable[[Sequence[File]], Iterator[Reading]]]:
    """A function that starts to read files on every core, and returns at once.

    An image that all the `shelves` hold is hashed, not decoded.
    """
    source = cache(source_at)

    def read(file: File) -> Reading:
        if file.size > settings.max_file_bytes:
            reason = f"{file.size:,} bytes is over the limit of {settings.max_file_bytes:,}."
            return Reading(None, error=f"{reason} Raise PAINTER_MAX_FILE_BYTES to read it.")
        return read_image(
            lambda: source(file.root).open(file.name),
            settings.max_pixels,
            lambda image: bool(shelves) and all(shelf.holds(image) for shelf in shelves),
        )

    with thread_pool() as local, thread_pool(max(cores(), _DOWNLOADS)) as remote:
        yield lambda files: (remote if any(s3.is_s3(file.root) for file in files) else local).map(
            read, files
        )


def read_files(files: list[File], settings: Settings, shelves: list[Shelf]) -> list[Reading]:
    with file_reader(settings, shelves) as read:
        return list(read(files))


def _has_image_header(source: Source, file: File) -> bool:
    try:
        return file.size > 0 and looks_like_image(source.header(file.name))
    except (OSError, UnreadableError):
        return False
