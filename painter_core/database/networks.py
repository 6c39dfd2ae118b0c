"""Networks whose weights are in the store."""

import sqlalchemy as sa

from painter_core.database.schema import networks
from painter_core.database.statements import upsert
from painter_core.embeddings.description import NetworkDescription


def find(db: sa.Connection, network: str) -> NetworkDescription | None:
    found = db.scalar(sa.select(networks.c.description).where(networks.c.id == network))
    return NetworkDescription.model_validate(found) if found else None


def add(db: sa.Connection, network: str, description: NetworkDescription) -> None:
    upsert(db, networks, [{"id": network, "description": description.model_dump(mode="json")}])
