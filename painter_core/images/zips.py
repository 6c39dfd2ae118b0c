"""Reading a zip's members in place, on a disk or in S3, from any number of threads."""

import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

from painter_core.storage import s3

ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    struct.error,
    EOFError,
    RuntimeError,
    ValueError,
)

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_LOCAL_HEADER = struct.Struct("<26xHH")  # the lengths of the name and the extra field that follow
_HEADER_ROOM = 4096


class Zip(NamedTuple):
    location: str
    size: int
    stamp: str

    def stream(self, request: int) -> IO[bytes]:
        if s3.is_s3(self.location):
            return s3.open_seekable(self.location, self.size, request)
        return Path(self.location).open("rb")


@lru_cache(maxsize=32)
def members_of(archive: Zip) -> dict[str, zipfile.ZipInfo]:
    with archive.stream(2**16) as stream, zipfile.ZipFile(stream) as directory:
        members = directory.infolist()
    for member in members:
        # macOS writes UTF-8 names without saying so, and Windows may write backslashes.
        if not member.flag_bits & _UTF8_NAME:
            with suppress(UnicodeError):
                member.filename = member.filename.encode("cp437").decode()
        member.filename = member.filename.replace("\\", "/")
    return {member.filename: member for member in members}


@contextmanager
def open_member(archive: Zip, name: str, request: int) -> Iterator[zipfile.ZipExtFile]:
    """Fetched `request` bytes at a time, on its own stream: `ZipFile.open` shares a single one."""
    member = members_of(archive)[name]
    if member.flag_bits & _ENCRYPTED:
        raise RuntimeError("it is encrypted with a password")
    with archive.stream(min(request, member.compress_size) + _HEADER_ROOM) as stream:
        stream.seek(member.header_offset)
        stream.read(sum(_LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))))
        yield zipfile.ZipExtFile(stream, "r", member)
