"""Moving a champion alias: by test, by hand, and back."""

from pydantic import BaseModel

from painter_core.database import models
from painter_core.database.models import Promotion, TestResult, Version
from painter_core.errors import PainterError
from painter_core.evaluation.evaluator import Evaluator
from painter_core.evaluation.metrics import check_first_candidates, check_named
from painter_core.evaluation.paired import LabelChanges, Outcomes, compare_models
from painter_core.identity import fingerprint
from painter_core.models.registry import champion_alias, find_version
from painter_core.workspace import Workspace
from painter_core.workspace.catalog import CatalogView


class Decision(BaseModel, frozen=True):
    model: str
    alias: str
    promoted: bool
    champion: str
    reason: str

    def summary(self) -> str:
        if self.promoted:
            return f"{self.model} is now {self.alias}: {self.reason}."
        if self.model == self.champion:
            return f"{self.model} is already {self.alias}."
        return (
            f"{self.champion} stays {self.alias}, not {self.model}: {self.reason}. "
            f"To overrule: painter models promote {self.model}"
        )


def challenge(workspace: Workspace, reference: str) -> Decision:
    """Promote a model if it is its target's first, or if it wins the promotion test."""
    version = find_version(workspace, reference)
    alias = champion_alias(version.card.target)
    while True:
        with workspace.database.write() as db:
            history = models.history(db, alias)
            if not history:
                reason = f"it is the first {version.card.target} model"
                models.move_alias(db, alias, version.number, "first", reason)
                return _decision(version, True, version.number, reason)
        champion = history[-1].version
        if champion == version.number:
            return _decision(version, False, champion, "it is already the champion")
        by_hand = (move for move in history if move.kind in {"rollback", "manual"})
        if any(move.created_at > version.created_at for move in by_hand):
            return _decision(version, False, champion, "the champion has been set by hand since")
        won, reason = _test(workspace, version, find_version(workspace, str(champion)))
        if not won:
            return _decision(version, False, champion, reason)
        with workspace.database.write() as db:
            # If the alias moved during the test, the new champion has to be beaten as well.
            if len(models.history(db, alias)) == len(history):
                models.move_alias(db, alias, version.number, "test", reason)
                return _decision(version, True, version.number, reason)


def promote(workspace: Workspace, reference: str) -> Decision:
    version = find_version(workspace, reference)
    alias, reason = champion_alias(version.card.target), "it was promoted by hand"
    with workspace.database.write() as db:
        if models.alias_versions(db).get(alias) == version.number:
            return _decision(version, False, version.number, "it is already the champion")
        models.move_alias(db, alias, version.number, "manual", reason)
    return _decision(version, True, version.number, reason)


def roll_back(workspace: Workspace, target: str) -> Decision:
    """Undo the latest promotion that has not been undone."""
    alias = champion_alias(target)
    with workspace.database.write() as db:
        reigns = _reigns(models.history(db, alias))
        if len(reigns) < 2:
            raise PainterError(
                f"There is no earlier {alias} to go back to.",
                "Choose one with `painter models promote VERSION`.",
            )
        reason = f"v{reigns[-1]} was rolled back"
        models.move_alias(db, alias, reigns[-2], "rollback", reason)
    return _decision(find_version(workspace, str(reigns[-2])), True, reigns[-2], reason)


def _reigns(history: list[Promotion]) -> list[int]:
    reigns: list[int] = []
    for promotion in history:
        reigns = reigns[:-1] if promotion.kind == "rollback" else [*reigns, promotion.version]
    return reigns


def _decision(version: Version, promoted: bool, champion: int, reason: str) -> Decision:
    alias = champion_alias(version.card.target)
    return Decision(
        model=version.name, alias=alias, promoted=promoted, champion=f"v{champion}", reason=reason
    )


def _test(workspace: Workspace, challenger: Version, champion: Version) -> TestResult:
    """A pair of models takes the test once for each state of the data."""
    new, old = Evaluator(workspace, challenger), Evaluator(workspace, champion)
    new_labels, old_labels = (e.select_works(e.catalog.labels).true_labels for e in (new, old))
    # One image of each painting, because the test takes its cases to be independent.
    shared = sorted(new_labels.keys() & old_labels.keys())
    images = list({new.paintings.of(image): image for image in shared}.values())
    changes = _count_label_changes(new.catalog, old.catalog)
    key: dict[str, int | str] = {
        "challenger": challenger.number,
        "champion": champion.number,
        "data_state": fingerprint([(i, new_labels[i], old_labels[i]) for i in images], changes),
    }
    with workspace.database.read() as db:
        if earlier := models.find_test(db, **key):
            return earlier
    result = compare_models(
        _compute_outcomes(new, {image: new_labels[image] for image in images}),
        _compute_outcomes(old, {image: old_labels[image] for image in images}),
        changes,
        challenger.card.recipe.verdicts.precision,
    )
    with workspace.database.write() as db:
        models.add_test(db, result, **key)
    return result


def _compute_outcomes(evaluator: Evaluator, true_labels: dict[str, str]) -> Outcomes:
    predictions = evaluator.predict(list(true_labels))
    labels = list(true_labels.values())
    is_right = check_first_candidates(predictions, labels, evaluator.normalize_label)
    return Outcomes(is_right, check_named(predictions))


def _count_label_changes(challenger: CatalogView, champion: CatalogView) -> LabelChanges:
    new, old = challenger.model_labels, champion.model_labels
    current = {challenger.get_key(label): label for label in set(challenger.labels.values())}
    return LabelChanges(
        added=len(new.keys() - old.keys()),
        # Without a catalog, as after an import, any of the champion's labels may be needed.
        dropped=len((old.keys() - new.keys()) & (current or old).keys()),
        renamed=sum(
            new[key] == current[key] and champion.spellings[key] != {current[key]}
            for key in new.keys() & old.keys() & current.keys()
        ),
    )
