"""Model versions, their aliases, and the log of promotions."""

from datetime import datetime
from typing import Literal, NamedTuple

import sqlalchemy as sa

from painter_core.database.schema import aliases, models, promotion_tests, promotions
from painter_core.database.statements import upsert
from painter_core.models.card import ModelCard

PromotionKind = Literal["first", "test", "manual", "rollback"]


class Version(NamedTuple):
    number: int
    card: ModelCard
    created_at: datetime

    @property
    def name(self) -> str:
        return f"v{self.number}"


class Promotion(NamedTuple):
    version: int
    previous: int | None
    kind: PromotionKind
    reason: str
    created_at: datetime


class TestResult(NamedTuple):
    won: bool
    reason: str


def _versions(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Version]:
    rows = db.execute(sa.select(models).where(*conditions).order_by(models.c.version))
    return [Version(r.version, ModelCard.model_validate(r.card), r.created_at) for r in rows]


def every_version(db: sa.Connection) -> list[Version]:
    return _versions(db)


def by_number(db: sa.Connection, number: int) -> Version | None:
    return next(iter(_versions(db, models.c.version == number)), None)


def by_identity(db: sa.Connection, identity: str) -> Version | None:
    return next(iter(_versions(db, models.c.identity == identity)), None)


def add(db: sa.Connection, card: ModelCard) -> Version:
    """Give the model the next version, unless it has one."""
    if by_identity(db, card.identity) is None:
        last = db.scalar(sa.select(sa.func.max(models.c.version))) or 0
        row = {"identity": card.identity, "target": card.target, "version": last + 1}
        db.execute(models.insert().values(card=card.model_dump(mode="json"), **row))
    return _versions(db, models.c.identity == card.identity)[0]


def alias_versions(db: sa.Connection) -> dict[str, int]:
    return {row.name: row.version for row in db.execute(sa.select(aliases))}


def move_alias(
    db: sa.Connection, alias: str, version: int, kind: PromotionKind, reason: str
) -> None:
    entry = {"previous": alias_versions(db).get(alias), "kind": kind, "reason": reason}
    db.execute(promotions.insert().values(alias=alias, version=version, **entry))
    upsert(db, aliases, [{"name": alias, "version": version}], update=["version"])


def history(db: sa.Connection, alias: str) -> list[Promotion]:
    query = sa.select(*promotions.c[Promotion._fields]).where(promotions.c.alias == alias)
    return [Promotion(*row) for row in db.execute(query.order_by(promotions.c.id))]


def find_test(db: sa.Connection, **key: int | str) -> TestResult | None:
    query = sa.select(promotion_tests.c.won, promotion_tests.c.reason).filter_by(**key)
    row = db.execute(query).first()
    return TestResult(*row) if row else None


def add_test(db: sa.Connection, result: TestResult, **key: int | str) -> None:
    upsert(db, promotion_tests, [key | result._asdict()])
