"""Alembic migrations, installed as `painter_sql`."""
