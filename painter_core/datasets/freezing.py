"""Freezing the catalog's present state into a dataset."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from pydantic import BaseModel

from painter_core.catalog.collections import require_collections
from painter_core.database import datasets, works
from painter_core.database.datasets import Member
from painter_core.database.works import Work
from painter_core.datasets.selection import Selection, conflicts, labels_of
from painter_core.datasets.splits import Split, draw_splits, most_guarded
from painter_core.errors import PainterError
from painter_core.identity import fingerprint
from painter_core.images.paintings import Paintings, group_paintings
from painter_core.workspace import Workspace

_MIN_LEARNED_GROUPS = 4  # cross-validation needs some to hold out, and some to train on


class Dataset(BaseModel, frozen=True):
    id: str
    labels: int
    train: int
    val: int
    test: int
    left_out: dict[str, int]
    """The number of works left out, for each reason."""


def freeze(workspace: Workspace, selection: Selection) -> Dataset:
    with workspace.database.read() as db:
        require_collections(selection.collections, works.collection_sources(db))
        everything = works.with_images(db)
    # In this order, so that an ingest in between cannot add a work that has not been compared.
    paintings = group_paintings(workspace)
    with workspace.database.write() as db:
        labels, left_out = _select(everything, selection, paintings)
        listed, stored = _listed_splits(everything), datasets.stored_splits(db)
        sides = draw_splits(
            {paintings.of(work.sha256): label for work, label in labels.items()},
            _settled(paintings, listed, stored),
        )
        borrowed = _borrow_test_groups(labels, listed, sides, paintings)
        sides |= dict.fromkeys(borrowed, "train")
        members = _learnable(list(_members(labels, listed, sides, paintings, left_out)), left_out)
        learned_groups = {member.painting for member in members if member.split != "test"}
        if len({m.label for m in members}) < 2 or len(learned_groups) < _MIN_LEARNED_GROUPS:
            raise _too_few(selection, everything, paintings)
        drawn = {m.sha256: m.split for m in members if m.painting not in borrowed}
        members = _rename_groups(members)
        dataset = fingerprint(selection.target, sorted((m.sha256, *m[2:]) for m in members))
        moved = {image: split for image, split in drawn.items() if stored.get(image) != split}
        datasets.save_splits(db, moved)
        datasets.add(db, dataset, selection.target, members)
    sizes = Counter(member.split for member in members)
    return Dataset(
        id=dataset,
        labels=len({member.label for member in members}),
        train=sizes["train"],
        val=sizes["val"],
        test=sizes["test"],
        left_out=+left_out,
    )


def members_of(workspace: Workspace, dataset: str, *sides: Split) -> list[Member]:
    with workspace.database.read() as db:
        return [m for m in datasets.members(db, dataset) if not sides or m.split in sides]


def _in_scope(everything: list[Work], selection: Selection) -> list[Work]:
    wanted = selection.collections
    return [work for work in everything if not wanted or work.collection in wanted]


def _count_distinct_works(labels: Mapping[Work, str], paintings: Paintings) -> Counter[str]:
    """Count each label's near-duplicate groups."""
    groups = dict.fromkeys((label, paintings.of(work.sha256)) for work, label in labels.items())
    return Counter(label for label, _ in groups)


def _select(
    everything: list[Work], selection: Selection, paintings: Paintings
) -> tuple[dict[Work, str], Counter[str]]:
    scope = _in_scope(everything, selection)
    labels = labels_of(scope, selection.target, selection.qualifiers)
    chosen, disputed = (
        selection.choose(_count_distinct_works(labels, paintings)),
        conflicts(labels_of(everything, selection.target, selection.qualifiers)),
    )
    left_out = Counter({f"no firm {selection.target}": len(scope) - len(labels)})
    kept = {}
    for work, label in labels.items():
        if label not in chosen:
            left_out[f"{selection.target} not selected"] += 1
        elif work.sha256 in disputed:
            left_out["conflicting labels"] += 1
        else:
            kept[work] = label
    return kept, left_out


def _listed_splits(everything: list[Work]) -> dict[Work, Split]:
    """The catalogs' own splits. Where no labelled work is listed as test, `val` is."""
    tested = {
        work.collection
        for work in everything
        if work.listed_split == "test" and (work.artist or work.style or work.genre)
    }
    return {
        work: "test" if side == "val" and work.collection not in tested else side
        for work in everything
        if (side := work.listed_split)
    }


def _settled(
    paintings: Paintings, listed: Mapping[Work, Split], stored: Mapping[str, Split]
) -> dict[str, Split]:
    claims = defaultdict(list)
    for image, side in [*stored.items(), *((work.sha256, side) for work, side in listed.items())]:
        claims[paintings.of(image)].append(side)
    return {painting: most_guarded(sides) for painting, sides in claims.items()}


def _borrow_test_groups(
    labels: Mapping[Work, str],
    listed: Mapping[Work, Split],
    sides: Mapping[str, Split],
    paintings: Paintings,
) -> set[str]:
    """Return one group to learn for each label that would have only test works.

    An artist's only work may have been drawn as `test` for another target or selection. It stays
    `test` for those. A work that a catalog lists as `test` is never learned.
    """
    groups_by_label = defaultdict(set)
    for work, label in labels.items():
        groups_by_label[label].add(paintings.of(work.sha256))
    listed_test = {paintings.of(work.sha256) for work, split in listed.items() if split == "test"}
    return {
        min(groups - listed_test)
        for groups in groups_by_label.values()
        if groups - listed_test and all(sides[group] == "test" for group in groups)
    }


def _members(
    labels: Mapping[Work, str],
    listed: Mapping[Work, Split],
    sides: Mapping[str, Split],
    paintings: Paintings,
    left_out: Counter[str],
) -> Iterator[Member]:
    seen = set()
    for work, label in labels.items():
        painting = paintings.of(work.sha256)
        if sides[painting] == "test" and listed.get(work, "test") != "test":
            left_out["same painting as a test work"] += 1
        elif work.sha256 in seen:
            left_out["same file as another work"] += 1
        else:
            seen.add(work.sha256)
            yield Member(work.sha256, work.id, label, sides[painting], painting)


def _learnable(members: list[Member], left_out: Counter[str]) -> list[Member]:
    learned_labels = {member.label for member in members if member.split != "test"}
    kept = [member for member in members if member.label in learned_labels]
    left_out["label has only test works"] = len(members) - len(kept)
    return kept


def _rename_groups(members: list[Member]) -> list[Member]:
    """Name each group after its least member, so that no image outside changes the dataset id."""
    names = {member.painting: member.sha256 for member in sorted(members, reverse=True)}
    return [member._replace(painting=names[member.painting]) for member in members]


def _too_few(selection: Selection, everything: list[Work], paintings: Paintings) -> PainterError:
    target = selection.target
    counts = _count_distinct_works(labels_of(_in_scope(everything, selection), target), paintings)
    if not counts:
        return PainterError(
            f"No work has both a readable image and a firm {target}.",
            "Run `painter ingest` on a labelled catalog, with --images if they lie elsewhere.",
        )
    largest = ", ".join(f"{label} ({count})" for label, count in counts.most_common(3))
    cause = (
        f"Training needs at least 2 {target}s with {selection.min_works} or more distinct works "
        f"each, and {_MIN_LEARNED_GROUPS} works outside the test split. The largest: {largest}."
    )
    second = counts.most_common(2)[-1][1]
    if len(counts) > 1 and second < selection.min_works:
        return PainterError(cause, f"Ingest more works, or pass --min-works {second}.")
    return PainterError(cause, f"Ingest more works, of more {target}s.")
