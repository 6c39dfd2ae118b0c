"""Planned fine-tunings, and how far each has got."""

from typing import NamedTuple

import sqlalchemy as sa

from painter_core.database.schema import fine_tunings
from painter_core.database.statements import upsert
from painter_core.fine_tuning.history import Epoch
from painter_core.identity import StoredObject
from painter_core.recipes.recipe import FineTuning


class Plan(NamedTuple):
    dataset: str
    base: str
    settings: FineTuning
    history: list[Epoch]
    checkpoint: StoredObject | None


def add(db: sa.Connection, network: str, dataset: str, base: str, settings: FineTuning) -> None:
    row = {"dataset_id": dataset, "base": base, "settings": settings.model_dump(), "history": []}
    upsert(db, fine_tunings, [{"id": network} | row])


def find(db: sa.Connection, network: str) -> Plan | None:
    row = db.execute(sa.select(fine_tunings).where(fine_tunings.c.id == network)).first()
    if row is None:
        return None
    checkpoint = StoredObject(**row.checkpoint) if row.checkpoint else None
    history = [Epoch(**epoch) for epoch in row.history]
    return Plan(row.dataset_id, row.base, FineTuning(**row.settings), history, checkpoint)


def save(
    db: sa.Connection, network: str, history: list[Epoch], checkpoint: StoredObject | None
) -> None:
    db.execute(
        fine_tunings.update()
        .where(fine_tunings.c.id == network)
        .values(
            history=[epoch.model_dump() for epoch in history],
            checkpoint=checkpoint.model_dump() if checkpoint else None,
        )
    )
