"""Open-set results: reasons, the probability of an unknown artist, and the run's known share.

Every new column is nullable, and stays NULL in the rows that earlier releases stored.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_SUGGESTIONS_VIEW = """
CREATE VIEW suggestions AS
SELECT r.id AS run, r.folder, 'v' || r.version AS model, r.finished_at, a.path, a.sha256, a.verdict,
       a.artist, a.shortlist, a.candidate_1, a.probability_1, a.copy_of, a.remoteness, a.error,
       a.probability_other, a.reason, a.catalog_artist, r.known_share
FROM attributions a
JOIN attribution_runs r ON r.id = a.run_id
WHERE r.finished_at IS NOT NULL
"""


def upgrade() -> None:
    op.add_column("attribution_runs", sa.Column("known_share", sa.Float()))
    op.add_column("attributions", sa.Column("probability_other", sa.Float()))
    for name in ("reason", "catalog_artist", "scores"):
        op.add_column("attributions", sa.Column(name, sa.Text()))
    op.add_column("evaluations", sa.Column("details", sa.JSON()))
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW suggestions")
        op.execute(_SUGGESTIONS_VIEW)
    else:  # replacing the view keeps users' grants and dependent views
        op.execute(_SUGGESTIONS_VIEW.replace("CREATE", "CREATE OR REPLACE"))
