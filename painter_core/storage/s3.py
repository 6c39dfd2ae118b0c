"""S3 calls by URL, with failures explained. boto3 is imported only when S3 is used."""

import io
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import IO, Any

from painter_core.errors import PainterError, UnavailableError

CONNECTIONS = 32
_creating = threading.Lock()


class DeniedError(PainterError):
    """The server answered, and refused."""


class WithheldError(DeniedError):
    """It knows the caller, but this object is archived or has permissions of its own."""


@dataclass(frozen=True)
class Listed:
    name: str
    size: int
    etag: str


def is_s3(location: str) -> bool:
    return location.startswith("s3://")


def upload(url: str, file: IO[bytes]) -> None:
    bucket, key = _split(url)
    with _client(url) as client:
        try:
            client.put_object(Bucket=bucket, Key=key, Body=file)
        except client.exceptions.NoSuchBucket:
            _create_bucket(client, bucket)
            file.seek(0)
            client.put_object(Bucket=bucket, Key=key, Body=file)


def download(url: str, file: IO[bytes], span: range | None = None) -> bool:
    bucket, key = _split(url)
    options = {"Range": f"bytes={span.start}-{span.stop - 1}"} if span else {}
    with _client(url) as client:
        try:
            shutil.copyfileobj(client.get_object(Bucket=bucket, Key=key, **options)["Body"], file)
        except client.exceptions.ClientError as error:
            if error.response["Error"].get("Code") in {"NoSuchKey", "NoSuchBucket", "InvalidRange"}:
                return False
            raise
    return True


def open_seekable(url: str, size: int, request: int) -> IO[bytes]:
    """A large object as a file. What is read of it is fetched, `request` bytes at a time."""
    return io.BufferedReader(_Ranges(url, size), request)


class _Ranges(io.RawIOBase):
    def __init__(self, url: str, size: int) -> None:
        self._url, self._size, self._position = url, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        fetched = io.BytesIO()
        if span := range(self._position, min(self._size, self._position + len(buffer))):
            download(self._url, fetched, span)
        buffer[: fetched.tell()] = fetched.getvalue()
        self._position += fetched.tell()
        return fetched.tell()


def delete(url: str) -> None:
    bucket, key = _split(url)
    with _client(url) as client:
        client.delete_object(Bucket=bucket, Key=key)


def listing(prefix_url: str) -> Iterator[Listed]:
    """The objects whose URL starts with `prefix_url`, each named by the rest of its URL."""
    bucket, prefix = _split(prefix_url)
    with _client(prefix_url) as client:
        for page in client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix):
            for item in page.get("Contents", []):
                yield Listed(item["Key"][len(prefix) :], item["Size"], item["ETag"].strip('"'))


def _split(url: str) -> tuple[str, str]:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return bucket, key


def _create_bucket(client: Any, bucket: str) -> None:
    region = client.meta.region_name
    located = region not in {None, "us-east-1", "aws-global"}
    options = {"CreateBucketConfiguration": {"LocationConstraint": region}} if located else {}
    client.create_bucket(Bucket=bucket, **options)


@cache
def _connect(_variables: frozenset[tuple[str, str]]) -> Any:
    import boto3
    from botocore.config import Config

    config = Config(
        connect_timeout=5,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": 2},
        max_pool_connections=CONNECTIONS,
        # Many S3-compatible servers mishandle these checksums; painter checks SHA-256 itself.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    return boto3.Session().client("s3", config=config)


@contextmanager
def _client(url: str) -> Iterator[Any]:
    from botocore import exceptions

    keys = "Check the bucket's name, AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
    server = "Check that the S3 server is running, and AWS_ENDPOINT_URL."
    try:
        with _creating:
            try:
                client = _connect(frozenset(v for v in os.environ.items() if v[0][:4] == "AWS_"))
            except ValueError as error:
                raise PainterError(f"Cannot use {url}: {error}.", keys) from error
        yield client
    except (
        exceptions.ConnectionError,
        exceptions.HTTPClientError,
        exceptions.IncompleteReadError,
    ) as error:
        raise UnavailableError(f"Cannot reach the store at {url}: {error}.", server) from error
    except exceptions.ClientError as error:
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        if status >= 500 or status == 429:
            raise UnavailableError(f"The store at {url} is failing: {error}.", server) from error
        withheld = error.response["Error"].get("Code") in {"AccessDenied", "InvalidObjectState"}
        kind = WithheldError if withheld else DeniedError
        raise kind(f"The store refused {url}: {error}", keys) from error
    except exceptions.BotoCoreError as error:
        raise PainterError(f"Cannot use {url}: {error}.", keys) from error
