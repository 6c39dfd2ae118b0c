"""Copying a run's files to the user's folder, never over one that someone has edited."""

import hashlib
import io
import zipfile
from itertools import count
from pathlib import Path

from painter_core.database import attributions
from painter_core.errors import PainterError, UsageError
from painter_core.parallel import thread_map
from painter_core.storage.objects import FolderStore, ObjectStore, open_store
from painter_core.storage.s3 import is_s3
from painter_core.workspace import Workspace

REPORT = "report.html"
OUTPUTS = ("attributions.csv", "attributions.parquet", REPORT)
THUMBNAILS = "thumbnails.zip"


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_out(out: str | None) -> None:
    """Refuse, before any work is done, a place that cannot become a folder."""
    if out and not is_s3(out):
        existing = next(path for path in [Path(out), *Path(out).parents] if path.exists())
        if not existing.is_dir():
            raise UsageError(f"{existing} is a file.", "Give --out a folder.")


def deliver(workspace: Workspace, run: str, folder: Path, out: str) -> str:
    """Returns where the files went: `out`, or a folder in it if `out` holds edited ones."""
    try:
        for attempt in count():
            target = open_store(f"{out}/run-{run[:8]}-{attempt}" if attempt else out)
            if not any(_edited(workspace, target, name) for name in OUTPUTS):
                break
        if (folder / THUMBNAILS).exists():
            _unpack(folder / THUMBNAILS, target)
        for name in OUTPUTS:
            with (folder / name).open("rb") as file:
                target.upload(name, file)
    except (PainterError, OSError) as error:
        reason = error.__cause__ or error
        raise PainterError(
            f"Cannot copy the results to {out}: {reason}.",
            f"They are kept in {workspace.store.url}/runs/{run}. Run again with another --out.",
        ) from error
    return target.url


def _edited(workspace: Workspace, target: ObjectStore, name: str) -> bool:
    if (data := target.read(name)) is None:
        return False
    with workspace.database.read() as db:
        return not attributions.is_output(db, name, hashlib.sha256(data).hexdigest())


def _unpack(path: Path, target: ObjectStore) -> None:
    with zipfile.ZipFile(path) as archive:
        if isinstance(target, FolderStore):
            archive.extractall(target.root)
        else:
            thread_map(
                lambda n: target.upload(n, io.BytesIO(archive.read(n))), archive.namelist(), 8
            )
