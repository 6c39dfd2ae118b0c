"""Identities derived from content, so that repeating a job finds what it made before."""

import hashlib
import json

from pydantic import BaseModel


class StoredObject(BaseModel, frozen=True):
    key: str
    sha256: str


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def fingerprint(*values: object) -> str:
    """Sixteen hexadecimal digits that stand for these JSON values."""
    return sha256(json.dumps(values, sort_keys=True).encode())[:16]
