"""HTML pages that work offline. Everything that a template prints is escaped."""

import io
from functools import cache
from typing import IO

from jinja2 import Environment, PackageLoader, StrictUndefined

from painter_core.models.description import describe_model
from painter_core.reports import charts
from painter_core.storage.objects import ObjectStore


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("painter_core.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = "{:,}".format
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    environment.globals.update(charts=charts, describe_model=describe_model)
    return environment


def write_page(file: IO[bytes], template: str, **values: object) -> None:
    _environment().get_template(template).stream(**values).dump(file, encoding="utf-8")


def store_page(store: ObjectStore, folder: str, template: str, **values: object) -> str:
    """Returns the page's location."""
    page = io.BytesIO()
    write_page(page, template, **values)
    store.write(f"{folder}/report.html", page.getvalue())
    return f"{store.url}/{folder}/report.html"
