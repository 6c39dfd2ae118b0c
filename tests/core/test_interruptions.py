from contextlib import contextmanager, suppress
from itertools import count

from painter_core.catalog.ingest import ingest
from painter_core.database.connection import Database
from painter_core.evaluation.scoring import evaluate
from painter_core.models.promotion import challenge
from painter_core.settings import Settings
from painter_core.workspace import open_workspace
from tests.support.studio import artist_folders, attribute, query, train


class Killed(BaseException):
    pass


def test_dying_before_any_commit_changes_nothing_in_the_end(tmp_path, monkeypatch):
    known = artist_folders(tmp_path / "known", range(2))
    new = artist_folders(tmp_path / "new", range(2), [50])

    def job(workspace, out):
        ingest(workspace, known)
        challenge(workspace, train(workspace).name)
        attribute(workspace, new, out, "champion")
        tables = ("works", "dataset_works", "shard_entries", "models", "promotions", "attributions")
        sizes = [query(workspace, f"SELECT count(*) FROM {table}") for table in tables]
        return evaluate(workspace, "v1"), sizes, (out / "attributions.csv").read_bytes()

    expected = job(open_workspace(), tmp_path / "out")
    write = Database.write
    for fatal in count(1):
        workspace, commits = open_workspace(Settings(home=tmp_path / str(fatal))), count(1)

        @contextmanager
        def dying(self, fatal=fatal, commits=commits):
            with write(self) as db:
                yield db
                if next(commits) == fatal:
                    raise Killed

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(Database, "write", dying)
            job(workspace, tmp_path / f"out{fatal}")
            break
        assert job(workspace, tmp_path / f"out{fatal}") == expected
    assert fatal > 15
