"""Statements that SQLAlchemy spells differently for each database, or leaves to its callers."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from painter_core.parallel import chunks

_BATCH = 5000


def upsert(
    db: sa.Connection,
    table: sa.Table,
    rows: Iterable[Mapping[str, Any]],
    *,
    on: Sequence[str] = (),
    update: Iterable[str] = (),
) -> None:
    """Insert rows. One that is there already keeps all but its `update` columns."""
    remaining, changed = iter(rows), list(update)
    while batch := list(islice(remaining, _BATCH)):
        is_sqlite = db.dialect.name == "sqlite"
        insert = sqlite.insert(table) if is_sqlite else _insert_from_json(table, batch)
        changes = {name: insert.excluded[name] for name in changed}
        statement = (
            insert.on_conflict_do_update(index_elements=on or list(table.primary_key), set_=changes)
            if changes
            else insert.on_conflict_do_nothing()
        )
        db.execute(statement, batch if is_sqlite else None)


def _insert_from_json(table: sa.Table, rows: list[Mapping[str, Any]]) -> postgresql.Insert:
    """All the rows as one parameter, which is several times quicker than one for each value."""
    text = json.dumps(rows, default=lambda data: f"\\x{data.hex()}")
    columns = [sa.column(name, table.c[name].type) for name in rows[0]]
    records = sa.func.json_to_recordset(sa.cast(sa.literal(text), sa.JSON)).table_valued(*columns)
    source = sa.select(records.render_derived(with_types=True))
    return postgresql.insert(table).from_select(list(rows[0]), source)


def among(column: sa.Column[Any], values: Sequence[Any]) -> Iterator[sa.ColumnElement[bool]]:
    """`column IN values`, in pieces that stay within a statement's limit on parameters."""
    return (column.in_(chunk) for chunk in chunks(values, _BATCH))
