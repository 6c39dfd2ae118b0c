"""Large jobs, done in parts: the unit of resuming, and of sharing among workers."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from painter_core.database import jobs
from painter_core.database.jobs import Part
from painter_core.parallel import chunks
from painter_core.progress import progress
from painter_core.workspace import Workspace

PART_SIZE = 256

Finish = Callable[[], int]


class Job(BaseModel, frozen=True):
    id: str
    kind: Literal["embed", "attribute"]
    subject: str
    """The network that embeds, or the model that attributes."""
    view: int = 0
    """Above 0, a rescanned view of each image is embedded instead of the image."""
    known_share: float | None = None
    """For an attribution, the share that the user gave."""


def plan(workspace: Workspace, job: Job, items: Sequence[Any], redo: Iterable[int] = ()) -> None:
    """Split JSON `items` into parts. The parts that hold the positions `redo` are done again."""
    with workspace.database.write() as db:
        jobs.plan(db, job.id, chunks(items, PART_SIZE), {item // PART_SIZE for item in redo})


def parts_left(workspace: Workspace, job: Job) -> int:
    with workspace.database.read() as db:
        return jobs.tally(db, job.id).parts_left


def work(
    workspace: Workspace, job: Job, begin: Callable[[Part], Finish], *, lead: bool, ahead: int = 0
) -> int:
    """Do parts until none is open, and return the sum of what finishing them returns.

    Up to `ahead` further parts are begun before one is finished, so that their reading overlaps it.
    The `lead` never waits for a helper, which may be dead: it also does the parts that others have
    taken and not finished. That takes no longer than waiting for them, and parts are idempotent.
    """
    database, total = workspace.database, 0
    begun: deque[tuple[int, Finish]] = deque()
    with database.read() as db:
        left = jobs.tally(db, job.id).items_left
    with progress("Embedding" if job.kind == "embed" else "Attributing", left) as advance:
        while True:
            with database.write() as db:
                part = jobs.take(db, job.id, even_taken=lead and not begun)
            if part:
                begun.append((part.number, begin(part)))
                if len(begun) <= ahead:
                    continue
            if not begun:
                return total
            number, finish = begun.popleft()
            total += finish()
            with database.write() as db:
                jobs.mark(db, job.id, number, "done")
                before, left = left, jobs.tally(db, job.id).items_left
            advance(before - left)
