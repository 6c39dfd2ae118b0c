"""The report that a curator works from."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from painter_core.attribution.evidence import data_url, heat_map_shelf, pictures
from painter_core.database.attributions import Run
from painter_core.identity import fingerprint
from painter_core.images.sources import THUMBNAIL_FOLDER
from painter_core.models.registry import open_model
from painter_core.parallel import chunks
from painter_core.progress import progress
from painter_core.reports.pages import write_page
from painter_core.workspace import Workspace
from painter_core.workspace.catalog import CatalogView

INLINE_IMAGES = 200

_NOT_SHOWN = {"sha256", "nearest", "row"}


class Report:
    """Streams the page. A large run's pictures go into `archive` instead of into the page."""

    def __init__(self, workspace: Workspace, run: Run, archive: zipfile.ZipFile) -> None:
        self.workspace, self.run, self.archive = workspace, run, archive
        self.model = open_model(workspace, f"v{run.version}")
        self._cited: dict[str, int] = {}

    def write(
        self, file: IO[bytes], batches: Iterable[list[dict[str, Any]]], **values: object
    ) -> None:
        rows, card = self._rows(batches), self.model.card
        write_page(
            file,
            "attributions.html",
            run=self.run,
            card=card,
            rows=rows,
            works=self._works(),
            **values,
        )

    def _rows(self, batches: Iterable[list[dict[str, Any]]]) -> Iterator[dict[str, Any]]:
        with progress("Writing the report", self.run.files) as advance:
            for rows in batches:
                images = {row["sha256"] for row in rows if row["sha256"]}
                thumbnails = self._links(pictures(self.workspace, self.model, images))
                drawn = heat_map_shelf(self.workspace, self.model)
                heat = self._links(drawn.get(images), f"-{fingerprint(drawn.kind)}")
                for row in rows:
                    near = (row["neighbours"] or "").split()
                    row |= {
                        "thumbnail": thumbnails.get(row["sha256"]),
                        "heat": heat.get(row["sha256"]),
                        "neighbours": [self._cited.setdefault(n, len(self._cited)) for n in near],
                    }
                    yield {k: v for k, v in row.items() if v is not None and k not in _NOT_SHOWN}
                advance(len(rows))

    def _works(self) -> Iterator[dict[str, Any]]:
        """The catalog works that the rows cited, so this runs after them."""
        card = self.model.card
        catalog = CatalogView(self.workspace, card.target, card.labels)
        works = {e.work.sha256: e.work for e in [*self.model.gallery.entries, *catalog.entries]}
        for some in chunks(list(self._cited), 2048):
            links = self._links(pictures(self.workspace, self.model, some))
            for image in some:
                fields = works[image]._asdict() if image in works else {}  # removed meanwhile
                yield fields | {"sha256": None, "thumbnail": links.get(image)}

    def _links(self, jpegs: Mapping[str, bytes], suffix: str = "") -> dict[str, str]:
        if self.run.files <= INLINE_IMAGES:
            return {image: data_url(jpeg) for image, jpeg in jpegs.items()}
        links = {image: f"{THUMBNAIL_FOLDER}/{image[:32]}{suffix}.jpg" for image in jpegs}
        for image, link in links.items():
            if link not in self.archive.NameToInfo:
                self.archive.writestr(zipfile.ZipInfo(link), jpegs[image])
        return links
