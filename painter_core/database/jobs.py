"""The parts of a large job, which any number of processes take in turn."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from painter_core.database.schema import job_parts
from painter_core.database.statements import upsert


class Part(NamedTuple):
    number: int
    items: list[Any]


class Tally(NamedTuple):
    parts_left: int
    items_left: int


def plan(db: sa.Connection, job: str, parts: Iterable[Sequence[Any]], redo: Iterable[int]) -> None:
    """Record the parts. If the job is known, reopen `redo` and what a dead process had taken."""
    rows = (
        {"job_id": job, "number": n, "items": json.dumps(part), "size": len(part), "state": "open"}
        for n, part in enumerate(parts)
    )
    upsert(db, job_parts, rows)
    again = (job_parts.c.state == "taken") | job_parts.c.number.in_(list(redo))
    db.execute(job_parts.update().where(job_parts.c.job_id == job, again).values(state="open"))


def take(db: sa.Connection, job: str, *, even_taken: bool) -> Part | None:
    for state in ["open", "taken"] if even_taken else ["open"]:
        row = db.execute(
            sa.select(job_parts.c.number, job_parts.c["items"])
            .where(job_parts.c.job_id == job, job_parts.c.state == state)
            .order_by(job_parts.c.number)
            .limit(1)
        ).first()
        if row:
            mark(db, job, row[0], "taken")
            return Part(row[0], json.loads(row[1]))
    return None


def mark(db: sa.Connection, job: str, number: int, state: str) -> None:
    part = (job_parts.c.job_id == job) & (job_parts.c.number == number)
    db.execute(job_parts.update().where(part).values(state=state))


def tally(db: sa.Connection, job: str) -> Tally:
    query = sa.select(sa.func.count(), sa.func.coalesce(sa.func.sum(job_parts.c.size), 0))
    left = query.where(job_parts.c.job_id == job, job_parts.c.state != "done")
    return Tally(*db.execute(left).one())


def drop(db: sa.Connection, job: str) -> None:
    db.execute(job_parts.delete().where(job_parts.c.job_id == job))
