"""Attribution runs, their rows, and the files made from them."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from painter_core.attribution.rows import APPENDED_COLUMNS, COLUMNS, DECISION_COLUMNS, Attribution
from painter_core.database.schema import attribution_runs, attributions, now, outputs
from painter_core.database.statements import upsert
from painter_core.open_set.verdicts import ImageScores, RunStatistics, VerdictResult

_STORED = (*COLUMNS, *APPENDED_COLUMNS, "neighbours")


class Run(NamedTuple):
    id: str
    folder: str
    version: int
    files: int
    drift: float | None = None
    known_share: float | None = None
    """As it was given, or else as it was estimated when the run finished."""


def add_run(db: sa.Connection, run: Run) -> None:
    upsert(db, attribution_runs, [run._asdict()])


def find_run(db: sa.Connection, run: str) -> Run:
    query = sa.select(*attribution_runs.c[Run._fields]).where(attribution_runs.c.id == run)
    return Run(*db.execute(query).one())


def finished_since(db: sa.Connection, since: datetime) -> list[Run]:
    finished = attribution_runs.c.finished_at
    query = sa.select(*attribution_runs.c[Run._fields]).where(finished >= since)
    return [Run(*row) for row in db.execute(query.order_by(finished))]


def save_rows(db: sa.Connection, run: str, rows: Mapping[int, Attribution]) -> None:
    """Store scored rows. One that is stored already is kept, since it may have its verdict."""
    answered = answered_positions(db, run, range(min(rows), max(rows) + 1)) if rows else set()
    values = (
        {"run_id": run, "position": position, **row.as_row()}
        | {"neighbours": " ".join(work.sha256 for work in row.neighbours)}
        | {"scores": row.scores and json.dumps(row.scores)}
        for position, row in rows.items()
        if position not in answered
    )
    upsert(db, attributions, values, update=(*_STORED, "scores"))


def has_undecided_rows(db: sa.Connection, run: str) -> bool:
    query = sa.select(attributions.c.position).filter_by(run_id=run, reason=None)
    return db.scalar(query.limit(1)) is not None


def read_scores(db: sa.Connection, run: str) -> dict[int, ImageScores]:
    """Return the scores of the readable images, by position."""
    query = sa.select(attributions.c.position, attributions.c.scores).filter_by(run_id=run)
    return {
        row.position: ImageScores(*json.loads(row.scores))
        for row in db.execute(query)
        if row.scores
    }


def save_decisions(
    db: sa.Connection,
    run: str,
    statistics: RunStatistics,
    decisions: Iterable[tuple[int, VerdictResult]],
) -> None:
    values = (
        {"run_id": run, "position": position} | Attribution().apply_decision(decision).as_row()
        for position, decision in decisions
    )
    upsert(db, attributions, values, update=DECISION_COLUMNS)
    db.execute(attribution_runs.update().filter_by(id=run).values(**statistics._asdict()))


def rows(db: sa.Connection, run: str, positions: range) -> list[dict[str, Any]]:
    position = attributions.c.position
    query = sa.select(*attributions.c[_STORED]).where(
        attributions.c.run_id == run, position.between(positions.start, positions.stop - 1)
    )
    return [dict(row) for row in db.execute(query.order_by(position)).mappings()]


def answered_positions(db: sa.Connection, run: str, positions: range) -> set[int]:
    position = attributions.c.position
    query = sa.select(position).where(
        attributions.c.run_id == run,
        attributions.c.verdict != "unreadable",
        position.between(positions.start, positions.stop - 1),
    )
    return set(db.scalars(query))


def unreadable_positions(db: sa.Connection, run: str) -> list[int]:
    query = sa.select(attributions.c.position).filter_by(run_id=run, verdict="unreadable")
    return list(db.scalars(query))


def verdict_counts(db: sa.Connection, run: str) -> dict[str, int]:
    query = sa.select(attributions.c.verdict, sa.func.count()).filter_by(run_id=run)
    return {row[0]: row[1] for row in db.execute(query.group_by(attributions.c.verdict))}


def finish(db: sa.Connection, run: str, hashes: Mapping[str, str]) -> None:
    upsert(db, outputs, ({"run_id": run, "name": n, "sha256": h} for n, h in hashes.items()))
    this = attribution_runs.update().where(attribution_runs.c.id == run)
    db.execute(this.values(finished_at=now()))


def is_output(db: sa.Connection, name: str, sha256: str) -> bool:
    """Whether some run wrote exactly this file."""
    return db.execute(sa.select(outputs).filter_by(name=name, sha256=sha256)).first() is not None
