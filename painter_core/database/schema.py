"""The tables as the code sees them. A test holds them equal to the migrations in `sql/`."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()


def now() -> datetime:
    return datetime.now(UTC)


def _key(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def _required(name: str, kind: Any = sa.Text, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _optional(name: str, kind: Any = sa.Text, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, **options)


def _time(name: str = "created_at") -> sa.Column[Any]:
    return _required(name, sa.DateTime(timezone=True), default=now)


installation = sa.Table("installation", metadata, _key("id"), _required("store_url"), _time())

collections = sa.Table(
    "collections",
    metadata,
    _key("id", sa.Integer),
    _required("name", unique=True),
    _required("source"),
    _time(),
)
artists = sa.Table(
    "artists", metadata, _key("id", sa.Integer), _required("key", unique=True), _required("name")
)
artist_aliases = sa.Table("artist_aliases", metadata, _key("alias"), _required("artist"))
images = sa.Table(
    "images",
    metadata,
    _key("sha256"),
    _required("signature", sa.LargeBinary),
    _required("compared", sa.Boolean, default=False, index=True),
)
copies = sa.Table(
    "copies",
    metadata,
    _key("image", sa.ForeignKey("images.sha256")),
    _key("other", sa.ForeignKey("images.sha256")),
)
works = sa.Table(
    "works",
    metadata,
    _key("id", sa.Integer),
    _required("collection_id", sa.ForeignKey("collections.id")),
    _required("path"),
    _required("source"),
    _optional("artist_text", index=True),
    _optional("artist_id", sa.ForeignKey("artists.id"), index=True),
    _optional("qualifier"),
    _optional("title"),
    _optional("date"),
    _optional("year", sa.Integer),
    _optional("style"),
    _optional("genre"),
    _optional("listed_split"),
    _optional("extra", sa.JSON(none_as_null=True)),
    _required("status"),
    _optional("error"),
    _optional("sha256", sa.ForeignKey("images.sha256")),
    _optional("stamp"),
    _time("updated_at"),
    sa.UniqueConstraint("collection_id", "path"),
)

splits = sa.Table(
    "splits", metadata, _key("sha256", sa.ForeignKey("images.sha256")), _required("split")
)
datasets = sa.Table("datasets", metadata, _key("id"), _required("target"), _time())
dataset_works = sa.Table(
    "dataset_works",
    metadata,
    _key("dataset_id", sa.ForeignKey("datasets.id")),
    _key("sha256", sa.ForeignKey("images.sha256")),
    _required("work_id", sa.ForeignKey("works.id")),
    _required("label"),
    _required("split"),
    _required("painting"),
)

shards = sa.Table(
    "shards",
    metadata,
    _key("id", sa.Integer),
    _required("key", unique=True),
    _required("sha256"),
    _time(),
)
shard_entries = sa.Table(
    "shard_entries",
    metadata,
    _key("kind"),
    _key("image"),
    _required("shard_id", sa.ForeignKey("shards.id"), index=True),
    _required("start", sa.BigInteger),
    _required("length", sa.Integer),
    _required("checksum"),
)
networks = sa.Table("networks", metadata, _key("id"), _required("description", sa.JSON), _time())
fine_tunings = sa.Table(
    "fine_tunings",
    metadata,
    _key("id"),
    _required("dataset_id", sa.ForeignKey("datasets.id")),
    _required("base", sa.ForeignKey("networks.id")),
    _required("settings", sa.JSON),
    _required("history", sa.JSON),
    _optional("checkpoint", sa.JSON(none_as_null=True)),
    _time(),
)
job_parts = sa.Table(
    "job_parts",
    metadata,
    _key("job_id"),
    _key("number", sa.Integer),
    _required("items"),
    _required("size", sa.Integer),
    _required("state"),
)
trials = sa.Table(
    "trials",
    metadata,
    _key("study"),
    _key("number", sa.Integer),
    _required("classifier"),
    _required("params", sa.JSON),
    _required("costs", sa.JSON),
    _required("accuracy", sa.Float),
    _required("pruned", sa.Boolean),
    _required("seconds", sa.Float),
)

models = sa.Table(
    "models",
    metadata,
    _key("version", sa.Integer),
    _required("identity", unique=True),
    _required("target"),
    _required("card", sa.JSON),
    _time(),
)
aliases = sa.Table(
    "aliases", metadata, _key("name"), _required("version", sa.ForeignKey("models.version"))
)
promotions = sa.Table(
    "promotions",
    metadata,
    _key("id", sa.Integer),
    _required("alias"),
    _required("version", sa.ForeignKey("models.version")),
    _optional("previous", sa.ForeignKey("models.version")),
    _required("kind"),
    _required("reason"),
    _time(),
)
promotion_tests = sa.Table(
    "promotion_tests",
    metadata,
    _key("challenger", sa.ForeignKey("models.version")),
    _key("champion", sa.ForeignKey("models.version")),
    _key("data_state"),
    _required("won", sa.Boolean),
    _required("reason"),
    _time(),
)
evaluations = sa.Table(
    "evaluations",
    metadata,
    _key("version", sa.ForeignKey("models.version")),
    _key("scope"),
    _key("data_state"),
    *(_required(name, sa.Integer) for name in ("works", "excluded", "other_labels")),
    *(
        _required(name, sa.Float)
        for name in ("accuracy", "top5", "balanced_accuracy", "macro_f1", "ece", "named")
    ),
    _optional("named_right", sa.Float),
    _optional("details", sa.JSON(none_as_null=True)),
    _required("alerted", sa.Boolean, default=False),
    _time(),
)

attribution_runs = sa.Table(
    "attribution_runs",
    metadata,
    _key("id"),
    _required("folder"),
    _required("version", sa.ForeignKey("models.version")),
    _required("files", sa.Integer),
    _optional("drift", sa.Float),
    _optional("known_share", sa.Float),
    _time(),
    _optional("finished_at", sa.DateTime(timezone=True)),
)
attributions = sa.Table(
    "attributions",
    metadata,
    _key("run_id", sa.ForeignKey("attribution_runs.id")),
    _key("position", sa.Integer),
    _required("path"),
    _optional("sha256"),
    _required("verdict"),
    _optional("artist"),
    *(_optional(f"candidate_{rank}") for rank in range(1, 6)),
    *(_optional(f"probability_{rank}", sa.Float) for rank in range(1, 6)),
    *(_optional(name) for name in ("shortlist", "copy_of", "nearest", "neighbours")),
    _optional("remoteness", sa.Float),
    _optional("probability_other", sa.Float),
    *(_optional(name) for name in ("reason", "catalog_artist", "scores")),
    _optional("error"),
)
outputs = sa.Table(
    "outputs",
    metadata,
    _key("run_id", sa.ForeignKey("attribution_runs.id")),
    _key("name"),
    _key("sha256"),
)
