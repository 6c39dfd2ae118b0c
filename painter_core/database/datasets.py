"""Datasets, and the side of the split that each image has been given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from painter_core.database.schema import collections, dataset_works, datasets, splits, works
from painter_core.database.statements import upsert
from painter_core.datasets.selection import Target
from painter_core.datasets.splits import Split
from painter_core.open_set.recognition import CatalogWork


class Member(NamedTuple):
    sha256: str
    work_id: int
    label: str
    split: Split
    painting: str


def stored_splits(db: sa.Connection) -> dict[str, Split]:
    return {row.sha256: row.split for row in db.execute(sa.select(splits))}


def save_splits(db: sa.Connection, sides: Mapping[str, Split]) -> None:
    rows = ({"sha256": image, "split": side} for image, side in sides.items())
    upsert(db, splits, rows, update=["split"])


def target_of(db: sa.Connection, dataset: str) -> Target:
    found = db.execute(sa.select(datasets.c.target).where(datasets.c.id == dataset))
    target: Target = found.scalar_one()
    return target


def exists(db: sa.Connection, dataset: str) -> bool:
    return db.scalar(sa.select(datasets.c.id).where(datasets.c.id == dataset)) is not None


def add(db: sa.Connection, dataset: str, target: str, listed: Sequence[Member]) -> None:
    if not exists(db, dataset):
        db.execute(datasets.insert().values(id=dataset, target=target))
        upsert(db, dataset_works, ({"dataset_id": dataset} | m._asdict() for m in listed))


def catalog_works(db: sa.Connection, dataset: str) -> dict[str, CatalogWork]:
    query = (
        sa.select(
            *dataset_works.c["sha256", "label"], works.c.title, collections.c.name, works.c.path
        )
        .select_from(
            dataset_works.join(works, works.c.id == dataset_works.c.work_id).join(collections)
        )
        .where(dataset_works.c.dataset_id == dataset)
    )
    return {row.sha256: CatalogWork._make(row) for row in db.execute(query)}


def members(db: sa.Connection, dataset: str) -> list[Member]:
    query = sa.select(*dataset_works.c[Member._fields]).where(dataset_works.c.dataset_id == dataset)
    return sorted(Member(*row) for row in db.execute(query))
