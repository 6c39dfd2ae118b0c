"""Merging a run's rows into files, keeping them in the store, and handing them over."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel

from painter_core.attribution.delivery import OUTPUTS, REPORT, THUMBNAILS, deliver, file_hash
from painter_core.attribution.report import Report
from painter_core.attribution.tables import write_attributions_csv, write_attributions_parquet
from painter_core.database import attributions
from painter_core.database.attributions import Run
from painter_core.open_set.reference_index import DRIFT_WARNING, is_unlike
from painter_core.reports import text
from painter_core.workspace import Workspace

_BATCH = 2048


class Attributed(BaseModel):
    run: str
    model: str
    images: int
    attributed: int = 0
    uncertain: int = 0
    unknown: int = 0
    unreadable: int = 0
    embedded: int = 0
    """How many images this process had to embed."""
    stored: str
    out: str | None
    report: str
    drift: float | None
    known_share: float | None
    """The share of the images that are by the model's artists. None before model format 8."""
    notes: list[str]

    def summary(self) -> str:
        found = text.counts(self, "attributed", "uncertain", "unknown", "unreadable")
        head = f"{self.images:,} images with model {self.model}: {found}."
        share = None
        if self.known_share is not None:
            share = f"Known share, among the images not in the catalog: {self.known_share:.0%}."
        return text.lines(head, share, *self.notes, f"Report: {self.report}")


def publish(workspace: Workspace, run_id: str, out: str | None) -> Attributed:
    with workspace.database.read() as db:
        run = attributions.find_run(db, run_id)
        counts = attributions.verdict_counts(db, run_id)
    stored = f"{workspace.store.url}/runs/{run.id}"
    notes = _describe_drift(run, run.files - counts.get("unreadable", 0))
    with TemporaryDirectory(prefix="painter-") as scratch:
        folder = Path(scratch)
        write_attributions_csv(folder / OUTPUTS[0], _batches(workspace, run))
        write_attributions_parquet(folder / OUTPUTS[1], _batches(workspace, run))
        _write_report(workspace, run, folder, counts=counts, notes=notes)
        for path in folder.iterdir():
            with path.open("rb") as file:
                workspace.store.upload(f"runs/{run.id}/{path.name}", file)
        with workspace.database.write() as db:
            attributions.finish(db, run.id, {name: file_hash(folder / name) for name in OUTPUTS})
        if out:
            asked, out = out, deliver(workspace, run.id, folder, out)
            if out != asked:
                notes.append(f"{asked} holds edited results, so the new ones are in {out}.")
    return Attributed(
        run=run.id,
        model=f"v{run.version}",
        images=run.files,
        stored=stored,
        out=out,
        report=f"{out or stored}/{REPORT}",
        drift=run.drift,
        known_share=run.known_share,
        notes=notes,
        **counts,
    )


def _describe_drift(run: Run, readable_count: int) -> list[str]:
    drift = run.drift or 0
    note = (
        f"These images are unlike the works that the model learned (drift {drift:.2f}, on a scale "
        "from 0 to 1)."
    )
    if run.known_share is None and drift >= DRIFT_WARNING:
        return [f"{note} A model from before 0.8.0 then gives no name: run `painter train` again."]
    return [f"{note} Expect fewer names."] if drift and is_unlike(drift, readable_count) else []


def _batches(workspace: Workspace, run: Run) -> Iterator[list[dict[str, Any]]]:
    for start in range(0, run.files, _BATCH):
        with workspace.database.read() as db:
            rows = attributions.rows(db, run.id, range(start, start + _BATCH))
        yield [
            row | {"row": n, "model": f"v{run.version}"} for n, row in enumerate(rows, start + 1)
        ]


def _write_report(workspace: Workspace, run: Run, folder: Path, **values: object) -> None:
    with zipfile.ZipFile(folder / THUMBNAILS, "w") as archive, (folder / REPORT).open("wb") as file:
        Report(workspace, run, archive).write(file, _batches(workspace, run), **values)
        empty = not archive.filelist
    if empty:
        (folder / THUMBNAILS).unlink()
