"""The object store: one contract, over a folder or an S3 bucket."""

import io
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from painter_core.errors import DamagedError, PainterError, UsageError
from painter_core.identity import StoredObject, sha256
from painter_core.storage import s3
from painter_core.storage.files import atomic_file


class ObjectStore(ABC):
    url: str

    @abstractmethod
    def upload(self, key: str, file: IO[bytes]) -> None:
        """Write an object, which appears whole or not at all."""

    @abstractmethod
    def download(self, key: str, file: IO[bytes], span: range | None = None) -> bool:
        """Copy an object, or a span of its bytes, into `file`. False if there is none."""

    @abstractmethod
    def delete(self, key: str) -> None: ...

    def write(self, key: str, data: bytes) -> None:
        self.upload(key, io.BytesIO(data))

    def read(self, key: str, span: range | None = None) -> bytes | None:
        buffer = io.BytesIO()
        return buffer.getvalue() if self.download(key, buffer, span) else None

    def put(self, folder: str, data: bytes, suffix: str) -> StoredObject:
        """Store bytes under their own hash, so that no writer can replace another's object."""
        digest = sha256(data)
        stored = StoredObject(key=f"{folder}/{digest}{suffix}", sha256=digest)
        self.write(stored.key, data)
        return stored

    def get(self, stored: StoredObject) -> bytes:
        data = self.read(stored.key)
        if data is None or sha256(data) != stored.sha256:
            raise DamagedError(
                f"The object {self.url}/{stored.key} is {'damaged' if data else 'missing'}.",
                "Restore it from a backup of the store.",
            )
        return data


class FolderStore(ObjectStore):
    def __init__(self, root: Path) -> None:
        self.root = root
        self.url = str(root)

    def upload(self, key: str, file: IO[bytes]) -> None:
        with self._explained(), atomic_file(self.root / key) as target:
            shutil.copyfileobj(file, target)

    def download(self, key: str, file: IO[bytes], span: range | None = None) -> bool:
        with self._explained():
            if not (self.root / key).is_file():
                return False
            with (self.root / key).open("rb") as source:
                if span is None:
                    shutil.copyfileobj(source, file)
                else:
                    source.seek(span.start)
                    file.write(source.read(len(span)))
        return True

    def delete(self, key: str) -> None:
        with self._explained():
            (self.root / key).unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PainterError(
                f"Cannot use the store {self.url}: {error.strerror}.",
                "Check PAINTER_STORAGE_URL, the folder's permissions and the free disk space.",
            ) from error


class S3Store(ObjectStore):
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")

    def upload(self, key: str, file: IO[bytes]) -> None:
        s3.upload(f"{self.url}/{key}", file)

    def download(self, key: str, file: IO[bytes], span: range | None = None) -> bool:
        return s3.download(f"{self.url}/{key}", file, span)

    def delete(self, key: str) -> None:
        s3.delete(f"{self.url}/{key}")


def open_store(url: str) -> ObjectStore:
    if s3.is_s3(url):
        return S3Store(url)
    if "://" in url:
        raise UsageError(
            f"painter cannot store objects at {url}.",
            "Set PAINTER_STORAGE_URL to a folder or to s3://bucket/prefix.",
        )
    return FolderStore(Path(url).expanduser().absolute())
