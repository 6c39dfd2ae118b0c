import pytest
import sqlalchemy
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from painter_core.database.connection import REVISION, VERSION_TABLE, Database
from painter_core.database.schema import metadata
from painter_core.errors import PainterError, UnavailableError, UsageError
from painter_core.parallel import thread_map
from painter_core.settings import read_settings
from painter_core.workspace import database_of
from tests.support.servers import free_port
from tests.support.studio import query


def test_the_migrations_build_the_schema_that_the_code_uses(workspace):
    with workspace.database.read() as db:
        context = MigrationContext.configure(db, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == REVISION
    assert query(workspace, "SELECT * FROM artist_counts") == []


def test_first_use_from_several_places_at_once_migrates_once(column):
    thread_map(lambda _: database_of(read_settings()).migrate(), range(4), 4)
    with database_of(read_settings()).read() as db:
        assert db.exec_driver_sql(f"SELECT * FROM {VERSION_TABLE}").all() == [(REVISION,)]


def test_a_newer_database_is_left_alone(workspace):
    with workspace.database.write() as db:
        db.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(PainterError, match="newer painter"):
        workspace.database.migrate()


def test_a_failed_transaction_leaves_nothing(workspace):
    with pytest.raises(ZeroDivisionError), workspace.database.write() as db:
        db.execute(sqlalchemy.text("INSERT INTO artist_aliases VALUES ('a', 'b')"))
        raise ZeroDivisionError
    assert query(workspace, "SELECT * FROM artist_aliases") == []


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_an_unreachable_server_is_named_without_its_password(scheme):
    with pytest.raises(UnavailableError, match="PAINTER_DATABASE_URL") as caught:
        Database(f"{scheme}://user:hunter2@127.0.0.1:{free_port()}/name").migrate()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("url", ["hunter2", "mysql://user:hunter2@127.0.0.1/x", "sqlite://"])
def test_a_wrong_url_is_explained(url):
    with pytest.raises(UsageError, match="postgresql://") as caught:
        Database(url)
    assert "hunter2" not in str(caught.value)
