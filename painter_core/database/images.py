"""Images, and which of them are copies of one painting."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import sqlalchemy as sa

from painter_core.database.schema import copies, images
from painter_core.database.statements import among, upsert


def add(db: sa.Connection, signatures: Mapping[str, bytes]) -> None:
    upsert(db, images, ({"sha256": image, "signature": s} for image, s in signatures.items()))


def signatures(db: sa.Connection, hashes: Sequence[str]) -> dict[str, bytes]:
    query = sa.select(images.c.sha256, images.c.signature)
    return {
        image: signature
        for some in among(images.c.sha256, hashes)
        for image, signature in db.execute(query.where(some))
    }


def any_uncompared(db: sa.Connection) -> bool:
    return db.scalar(sa.select(images.c.sha256).where(~images.c.compared).limit(1)) is not None


def every_signature(db: sa.Connection) -> Iterator[tuple[str, bytes, bool]]:
    query = sa.select(images).order_by(images.c.sha256).execution_options(yield_per=5000)
    return ((row.sha256, row.signature, row.compared) for row in db.execute(query))


def add_copies(db: sa.Connection, pairs: Iterable[tuple[str, str]], compared: list[str]) -> None:
    upsert(db, copies, ({"image": min(pair), "other": max(pair)} for pair in pairs))
    for some in among(images.c.sha256, compared):
        db.execute(images.update().where(some).values(compared=True))


def copy_pairs(db: sa.Connection) -> list[tuple[str, str]]:
    return [(image, other) for image, other in db.execute(sa.select(copies))]
