"""Tasks on the catalog."""

from painter_core.catalog.findings import Findings
from painter_core.catalog.ingest import Ingested, ingest
from painter_core.catalog.records import ReadOptions
from painter_core.datasets.freezing import Dataset, freeze
from painter_core.datasets.selection import Selection
from painter_core.workspace import open_workspace
from tasks.artifacts import tabulate, tell
from tasks.step import step


def _tabulate(found: Findings) -> None:
    tabulate("works-by-artist", (row._asdict() for row in found.artists))
    tabulate("ingest-findings", (dict(zip(f._fields[:3], f, strict=False)) for f in found.findings))


@step
def ingest_works(source: str, collection: str | None, options: ReadOptions) -> Ingested:
    result = ingest(open_workspace(), source, collection, options, _tabulate)
    tell("ingest", result.summary())
    return result


@step
def freeze_dataset(selection: Selection) -> Dataset:
    return freeze(open_workspace(), selection)
