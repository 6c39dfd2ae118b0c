from prefect import flow

from painter_core.catalog.ingest import Ingested
from painter_core.catalog.records import Format, ReadOptions
from tasks.arguments import Several, location, several
from tasks.catalog import ingest_works


@flow(name="ingest-catalog")
def ingest_catalog(
    source: str,
    images: Several = None,
    collection: str | None = None,
    format: Format | None = None,
    column: Several = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    aliases: str | None = None,
) -> Ingested:
    """Read a catalog file, or a folder of images, into a collection."""
    options = ReadOptions(
        images=tuple(map(location, several(images))),
        format=format,
        columns=several(column),
        encoding=encoding,
        sheet=sheet,
        aliases=location(aliases) if aliases else None,
    )
    return ingest_works(location(source), collection, options)
