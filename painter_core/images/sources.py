"""Where images come from: folders, zip archives and S3 prefixes, behind one interface."""

import io
import os
import posixpath
import shutil
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from painter_core.errors import PainterError, UnreadableError, UsageError
from painter_core.images import zips
from painter_core.images.locations import printable
from painter_core.storage import s3

THUMBNAIL_FOLDER = "painter-thumbnails"

_PASSED_OVER = frozenset(
    {"__macosx", "thumbs.db", "@eadir", "$recycle.bin", "lost+found", THUMBNAIL_FOLDER}
    | {"system volume information"}
)
_LARGEST_REQUEST = 8 * 2**20
_IN_MEMORY = 64 * 2**20


class File(NamedTuple):
    root: str
    """The folder, archive or prefix that holds the file."""
    name: str
    size: int
    stamp: str
    """Changes whenever the content does."""

    @property
    def path(self) -> str:
        return printable(self.name)

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1].lower()


class Source(ABC):
    def __init__(self, root: str) -> None:
        self.root = root

    @abstractmethod
    def files(self) -> Iterator[File]: ...

    @abstractmethod
    def holds(self, files: Sequence[File]) -> bool:
        """Whether these files are here, as they were listed."""

    @abstractmethod
    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """A seekable file."""

    def header(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read(16)


class Folder(Source):
    def files(self) -> Iterator[File]:
        return self._walk("", frozenset())

    def open(self, name: str) -> IO[bytes]:
        return Path(self.root, name).open("rb")

    def holds(self, files: Sequence[File]) -> bool:
        return all(
            (not file.stamp or os.access(Path(self.root, file.name), os.R_OK))
            and self.describe(file.name) == file
            for file in files
        )

    def describe(self, name: str) -> File:
        try:
            stat = Path(self.root, name).stat()
        except OSError:  # a dangling link, which gets its reason when it is read
            return File(self.root, name, 0, "")
        stamp = f"{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}"
        return File(self.root, name, stat.st_size, stamp)

    def _walk(self, prefix: str, above: frozenset[Path]) -> Iterator[File]:
        folder = Path(self.root, prefix).resolve()
        if any(visiting.is_relative_to(folder) for visiting in above):  # a link that leads back
            return
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            raise PainterError(
                f"Cannot list {printable(str(folder))}: {error.strerror}.", "Check its permissions."
            ) from error
        for entry in entries:
            try:
                is_folder, is_file = entry.is_dir(), entry.is_file()
            except OSError:  # a link to itself
                continue
            if is_folder and not passed_over(entry.name):
                yield from self._walk(f"{prefix}{entry.name}/", above | {folder})
            elif is_file or not Path(entry.path).exists():
                yield self.describe(prefix + entry.name)


class Archive(Source):
    """Members are read in place; their names are never used as paths on disk."""

    @cached_property
    def _zip(self) -> zips.Zip:
        file = locate(self.root)
        return zips.Zip(self.root, file.size, file.stamp)

    @cached_property
    def _members(self) -> dict[str, zipfile.ZipInfo]:
        try:
            return zips.members_of(self._zip)
        except (*zips.ERRORS, OSError) as error:
            raise PainterError(
                f"Cannot open the archive {self.root}: {error}.", "Download or create it again."
            ) from error

    def files(self) -> Iterator[File]:
        return (self._describe(member) for member in self._members.values() if not member.is_dir())

    def holds(self, files: Sequence[File]) -> bool:
        return find_file(self.root) is not None and all(
            file.name in self._members and self._describe(self._members[file.name]) == file
            for file in files
        )

    def _describe(self, member: zipfile.ZipInfo) -> File:
        stamp = f"{member.file_size}-{member.CRC}-{member.header_offset}"
        return File(self.root, member.filename, member.file_size, stamp)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        with SpooledTemporaryFile(_IN_MEMORY) as copy:
            with self._member(name, _LARGEST_REQUEST) as member:
                shutil.copyfileobj(member, copy)
            copy.seek(0)
            yield copy

    def header(self, name: str) -> bytes:
        with self._member(name, 4096) as member:
            return member.read(16)

    @contextmanager
    def _member(self, name: str, request: int) -> Iterator[zipfile.ZipExtFile]:
        try:
            with zips.open_member(self._zip, name, request) as member:
                yield member
        except (*zips.ERRORS, KeyError) as error:
            raise UnreadableError(f"The archive member cannot be unpacked: {error}.") from error


class Prefix(Source):
    def files(self) -> Iterator[File]:
        for item in s3.listing(f"{self.root}/"):
            if item.name and not item.name.endswith("/"):
                yield File(self.root, item.name, item.size, item.etag)

    def holds(self, files: Sequence[File]) -> bool:
        return True

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        with SpooledTemporaryFile(_IN_MEMORY) as copy:
            self._download(name, copy)
            copy.seek(0)
            yield copy

    def header(self, name: str) -> bytes:
        buffer = io.BytesIO()
        self._download(name, buffer, range(16))
        return buffer.getvalue()

    def _download(self, name: str, file: IO[bytes], span: range | None = None) -> None:
        try:
            if not s3.download(f"{self.root}/{name}", file, span):
                raise UnreadableError("The object was deleted before it could be read.")
        except s3.WithheldError as error:
            raise UnreadableError(error.cause) from error


def source_at(root: str) -> Folder | Archive | Prefix:
    if root.lower().endswith(".zip") and not Path(root).is_dir():
        return Archive(root)
    return Prefix(root) if s3.is_s3(root) else Folder(root)


def find_file(location: str) -> File | None:
    """The file at an absolute location, if it is one."""
    if s3.is_s3(location):
        root, name = posixpath.split(location)
        item = next(s3.listing(location), None) if s3.is_s3(root) else None
        return File(root, name, item.size, item.etag) if item and not item.name else None
    path = Path(location)
    return Folder(str(path.parent)).describe(path.name) if path.is_file() else None


def locate(location: str) -> File:
    if file := find_file(location):
        return file
    raise UsageError(f"There is no file at {location}.", "Check the path.")


def passed_over(name: str) -> bool:
    hidden = name.startswith(".") and name not in {".", ".."}
    return hidden or name.lower() in _PASSED_OVER
