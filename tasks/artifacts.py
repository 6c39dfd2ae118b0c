"""A run's story in Prefect's UI. A temporary server has no UI, so it is told nothing."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from httpx import HTTPError
from prefect import artifacts
from pydantic import BaseModel

from tasks.pools import has_server

_SECONDS_BETWEEN_UPDATES = 2
_MOST_ROWS = 1000


def as_text(text: str) -> str:
    """Markdown that shows `text` as it is."""
    return re.sub(r"([\\`*_\[\]<>&|#!~$])", r"\\\1", text)


def tell(key: str, text: str) -> None:
    if has_server():
        paragraphs = (as_text(line.strip()) for line in text.splitlines())
        artifacts.create_markdown_artifact("\n\n".join(paragraphs), key)


def tabulate(key: str, rows: Iterable[BaseModel | Mapping[str, Any]]) -> None:
    if has_server() and (table := list(rows)):
        note = f"The first {_MOST_ROWS:,} of {len(table):,}." if len(table) > _MOST_ROWS else None
        cells = [{k: _cell(v) for k, v in dict(row).items()} for row in table[:_MOST_ROWS]]
        artifacts.create_table_artifact(cells, key, note)


def illustrate(key: str, draw: Callable[[], str]) -> None:
    if has_server():
        artifacts.create_image_artifact(draw(), key)


@contextmanager
def progress_artifact(step: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar that cannot be updated is no reason to stop the work."""
    bar: Any = None
    done, shown = 0, 0.0

    def show(percent: float) -> None:
        nonlocal bar, shown
        with suppress(HTTPError):
            if bar:
                artifacts.update_progress_artifact(bar, percent)
            elif has_server():
                bar = artifacts.create_progress_artifact(percent, description=step)
        shown = time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done
        done += amount
        if time.monotonic() - shown > _SECONDS_BETWEEN_UPDATES:
            show(min(100, max(0, 100 * done / total)))

    show(0)
    yield advance
    show(100)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(float(value), 4)
    if isinstance(value, tuple):
        return ", ".join(str(_cell(item)) for item in value)
    if isinstance(value, BaseModel):
        return " ".join(f"{name}={_cell(item)}" for name, item in value)
    return as_text(value) if isinstance(value, str) else value
