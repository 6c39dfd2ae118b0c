"""What an ingest found wrong or worth a look, and the report that lists it."""

import base64
import io
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from painter_core.catalog.records import Catalog
from painter_core.database import images, works
from painter_core.database.works import Work
from painter_core.identity import fingerprint
from painter_core.images.paintings import group_paintings
from painter_core.reports.pages import store_page
from painter_core.reports.spreadsheet import write_csv
from painter_core.workspace import Workspace

KINDS = ("conflict", "unreadable", "duplicate", "missing")
_SHOWN = 500


class Finding(NamedTuple):
    kind: str
    path: str
    reason: str
    images: tuple[str, ...] = ()


class Findings(NamedTuple):
    findings: list[Finding]
    artists: list[works.ArtistCount]

    def count(self, kind: str) -> int:
        return sum(finding.kind == kind for finding in self.findings)


def inspect(workspace: Workspace, collection: str, catalog: Catalog) -> Findings:
    with workspace.database.read() as db:
        failed = [Finding(*row) for row in works.failures(db, collection)]
        artists, everything = works.artist_counts(db, collection), works.with_images(db)
    repeated = (
        Finding("conflict" if disputed else "duplicate", r.path, f"Listed again, under {r.artist}.")
        for r, disputed in catalog.repeats
    )
    found = [*failed, *repeated, *_copies(workspace, collection, everything)]
    return Findings(sorted(found, key=lambda f: (KINDS.index(f.kind), f.path)), artists)


def write_report(workspace: Workspace, collection: str, summary: str, found: Findings) -> str:
    """Stores `report.html` and `findings.csv`, and returns the first one's location."""
    shown = {kind: [f for f in found.findings if f.kind == kind][:_SHOWN] for kind in KINDS}
    with workspace.database.read() as db:
        pictured = [image for some in shown.values() for f in some for image in f.images]
        pictures = {
            k: base64.b64encode(v).decode() for k, v in images.signatures(db, pictured).items()
        }
    table, folder = io.BytesIO(), f"ingests/{fingerprint(collection)}"
    write_csv(table, Finding._fields[:3], (finding[:3] for finding in found.findings))
    workspace.store.write(f"{folder}/findings.csv", table.getvalue())
    return store_page(
        workspace.store,
        folder,
        "ingest.html",
        collection=collection,
        summary=summary,
        artists=found.artists,
        shown=shown,
        totals=Counter(finding.kind for finding in found.findings),
        pictures=pictures,
    )


def _copies(workspace: Workspace, collection: str, everything: list[Work]) -> Iterator[Finding]:
    paintings = group_paintings(workspace)
    groups: dict[str, list[Work]] = defaultdict(list)
    labelled: dict[str, dict[str, Work]] = defaultdict(dict)
    for work in everything:
        groups[paintings.of(work.sha256)].append(work)
        if work.artist and not work.qualifier:
            labelled[work.sha256].setdefault(work.artist, work)
    for group in groups.values():
        for work in group if len(group) > 1 else ():
            if work.collection != collection:
                continue
            rivals = labelled[work.sha256]
            rival = next((w for name, w in rivals.items() if name != work.artist), None)
            if rival and len(rivals) > 1:
                reason = f"The same file as {_describe(rival)}; left out of training."
                yield Finding("conflict", work.path, reason, (work.sha256,))
            elif work is not group[0]:
                same = "The same file as" if work.sha256 == group[0].sha256 else "A copy of"
                reason = f"{same} {_describe(group[0])}."
                yield Finding("duplicate", work.path, reason, (work.sha256, group[0].sha256))


def _describe(work: Work) -> str:
    return f"{work.path} in {work.collection} ({work.artist or 'no artist'})"
