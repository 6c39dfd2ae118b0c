"""A fine-tuning in the workspace: planned anywhere, and run with only the database and store."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING

import numpy as np
from pydantic import BaseModel

from painter_core.database import fine_tunings, images, networks
from painter_core.database.datasets import Member
from painter_core.database.fine_tunings import Plan
from painter_core.datasets.freezing import members_of
from painter_core.datasets.splits import draw_splits
from painter_core.embeddings.description import NetworkDescription
from painter_core.embeddings.inputs import square
from painter_core.embeddings.stored import describe_network, store_network
from painter_core.errors import DamagedError, PainterError
from painter_core.fine_tuning.history import Epoch, best_epoch, is_finished
from painter_core.identity import fingerprint
from painter_core.images.stored import reduced_copies, reduced_shelf
from painter_core.models.learned import pack_learned, unpack_learned
from painter_core.parallel import chunks, thread_map
from painter_core.progress import progress
from painter_core.recipes.recipe import Backbone, FineTuning
from painter_core.storage.shards import SHARD_IMAGES
from painter_core.workspace import Workspace

if TYPE_CHECKING:
    from painter_core.fine_tuning.pixels import Pixels
    from painter_core.fine_tuning.trainer import Trainer


class FineTuned(BaseModel):
    network: str
    history: list[Epoch]

    def summary(self) -> str:
        best = best_epoch(self.history)
        return (
            f"Fine-tuned for {len(self.history)} epochs; kept epoch {best.epoch}, with validation "
            f"loss {best.val_loss:.3f} and accuracy {best.val_accuracy:.1%}."
        )


def plan_fine_tuning(workspace: Workspace, dataset: str, base: str, settings: FineTuning) -> str:
    """Returns the id that the fine-tuned network will have."""
    network = fingerprint(dataset, base, settings.model_dump())
    with workspace.database.write() as db:
        fine_tunings.add(db, network, dataset, base, settings)
    return network


def finished_fine_tuning(workspace: Workspace, network: str) -> FineTuned | None:
    with workspace.database.read() as db:
        plan = fine_tunings.find(db, network) if networks.find(db, network) else None
    return FineTuned(network=network, history=plan.history) if plan else None


def run_fine_tuning(workspace: Workspace, network: str) -> FineTuned:
    """Train from the last checkpoint to the end, and store the best epoch's network."""
    if done := finished_fine_tuning(workspace, network):
        return done
    from painter_core.embeddings.network import Network
    from painter_core.fine_tuning.trainer import Trainer

    plan = _plan(workspace, network)
    base = describe_network(workspace, plan.base)
    train, val = _train_and_val(members_of(workspace, plan.dataset, "train", "val"))
    if not val:
        raise PainterError(
            "Fine-tuning needs validation works, and every label has too few works to spare one.",
            "Ingest more works of each label, or use a recipe without [fine_tuning].",
        )
    labels = sorted({member.label for member in [*train, *val]})
    start = Network.from_weights(base.backbone, workspace.store.get(base.weights))
    trainer = Trainer(start, len(labels), plan.settings)
    if plan.checkpoint:
        with suppress(DamagedError):  # then the only way on is from the start
            trainer.resume(workspace.store.get(plan.checkpoint), plan.history)

    with TemporaryFile() as train_file, TemporaryFile() as val_file:
        train_pixels = _decode(workspace, train, labels, base.backbone, train_file)
        val_pixels = _decode(workspace, val, labels, base.backbone, val_file)
        with progress("Fine-tuning", plan.settings.epochs * len(train)) as advance:
            advance(len(trainer.history) * len(train))
            while not is_finished(trainer.history, plan.settings):
                trainer.run_epoch(train_pixels, val_pixels, advance)
                _keep_checkpoint(workspace, network, trainer)
    _keep_network(workspace, network, base, trainer, train, labels)
    return FineTuned(network=network, history=trainer.history)


def _plan(workspace: Workspace, network: str) -> Plan:
    with workspace.database.read() as db:
        if plan := fine_tunings.find(db, network):
            return plan
    raise PainterError(
        f"The database {workspace.database.url} has no fine-tuning {network}.",
        "Give every worker the same PAINTER_DATABASE_URL and PAINTER_STORAGE_URL.",
    )


def _train_and_val(members: list[Member]) -> tuple[list[Member], list[Member]]:
    """A label for which the catalog lists no val works gives up some of its training works."""
    validated = {member.label for member in members if member.split == "val"}
    drawn = draw_splits({m.painting: m.label for m in members if m.label not in validated}, {})
    is_val = [drawn.get(member.painting, member.split) == "val" for member in members]
    train = [member for member, val in zip(members, is_val, strict=True) if not val]
    return train, [member for member, val in zip(members, is_val, strict=True) if val]


def _decode(
    workspace: Workspace,
    members: Sequence[Member],
    labels: list[str],
    backbone: Backbone,
    file: IO[bytes],
) -> "Pixels":
    """Decode into a mapped file, which the system keeps in memory as far as there is room."""
    from painter_core.fine_tuning.pixels import Pixels

    side, rows = backbone.crop_from or backbone.size, {m.sha256: n for n, m in enumerate(members)}
    pixels = np.memmap(file, np.uint8, "w+", shape=(len(members), side, side, 3))
    with progress("Loading images", len(members)) as advance:
        for some in chunks(reduced_shelf(workspace).in_stored_order(list(rows)), SHARD_IMAGES):
            copies = reduced_copies(workspace, some)
            squares = thread_map(partial(square, backbone=backbone), copies.values())
            pixels[[rows[image] for image in copies]] = squares
            advance(len(some))
    return Pixels(pixels, np.searchsorted(labels, [member.label for member in members]))


def _keep_checkpoint(workspace: Workspace, network: str, trainer: "Trainer") -> None:
    # Under a name of its own, so that a second run of the same plan cannot delete it.
    stored = workspace.store.put(f"checkpoints/{uuid.uuid4().hex}", trainer.checkpoint(), "")
    with workspace.database.write() as db:
        plan = fine_tunings.find(db, network)
        wanted = plan is not None and networks.find(db, network) is None
        if wanted:
            fine_tunings.save(db, network, trainer.history, stored)
    if stale := plan.checkpoint if plan and wanted else stored:
        workspace.store.delete(stale.key)


def _keep_network(
    workspace: Workspace,
    network: str,
    base: NetworkDescription,
    trainer: "Trainer",
    train: list[Member],
    labels: list[str],
) -> None:
    store = workspace.store
    best, head = trainer.best()
    with workspace.database.read() as db:
        learned = images.signatures(db, [member.sha256 for member in train])
    if base.learned:
        learned |= unpack_learned(store.get(base.learned))
    tuned = {
        "head": store.put("models", head, ""),
        "head_labels": tuple(labels),
        "learned": store.put("models", pack_learned(learned), ""),
    }
    description = store_network(workspace, best, base.text, base.secondary_text).model_copy(
        update=tuned
    )
    with workspace.database.write() as db:
        plan = fine_tunings.find(db, network)
        if networks.find(db, network) is None:
            networks.add(db, network, description)
            fine_tunings.save(db, network, trainer.history, None)
    if plan and plan.checkpoint:
        store.delete(plan.checkpoint.key)
