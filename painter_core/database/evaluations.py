"""The history of evaluations: a row for each model, scope and state of the data."""

import sqlalchemy as sa

from painter_core.database.schema import evaluations
from painter_core.database.statements import upsert
from painter_core.evaluation.results import Evaluation


def history(db: sa.Connection, version: int, **key: str) -> list[Evaluation]:
    query = sa.select(evaluations).filter_by(version=version, **key)
    rows = db.execute(query.order_by(evaluations.c.created_at)).mappings()
    return [
        Evaluation.model_validate({"model": f"v{version}", **row, **(row["details"] or {})})
        for row in rows
    ]


def add(db: sa.Connection, version: int, data_state: str, evaluation: Evaluation) -> None:
    key = {"version": version, "data_state": data_state}
    details = evaluation.model_dump(mode="json", exclude={"model", "report"})
    columns = {name: details.pop(name) for name in list(details) if name in evaluations.c}
    upsert(db, evaluations, [key | columns | {"details": details}])


def is_alerted(db: sa.Connection, version: int, **key: str) -> bool:
    return bool(db.scalar(sa.select(evaluations.c.alerted).filter_by(version=version, **key)))


def mark_alerted(db: sa.Connection, version: int, **key: str) -> None:
    db.execute(evaluations.update().filter_by(version=version, **key).values(alerted=True))
