"""Runs migrations inside the transaction that `Database.migrate` holds."""

from alembic import context

from painter_core.database.connection import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
