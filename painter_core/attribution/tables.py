"""A run's rows as CSV and Parquet."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from painter_core.attribution.rows import APPENDED_COLUMNS, COLUMNS
from painter_core.reports.spreadsheet import write_csv

Batches = Iterable[list[dict[str, Any]]]

TABLE_COLUMNS = ("row", *COLUMNS, "model", *APPENDED_COLUMNS)


def write_attributions_csv(path: Path, batches: Batches) -> None:
    rows = ([row[name] for name in TABLE_COLUMNS] for batch in batches for row in batch)
    with path.open("wb") as file:
        write_csv(file, TABLE_COLUMNS, rows)


def write_attributions_parquet(path: Path, batches: Batches) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    kinds = {"row": pa.int64(), "probability": pa.float64(), "remoteness": pa.float64()}
    schema = pa.schema((name, kinds.get(name.split("_")[0], pa.string())) for name in TABLE_COLUMNS)
    with pq.ParquetWriter(path, schema) as writer:
        for batch in batches:
            writer.write_table(pa.Table.from_pylist(batch, schema))
