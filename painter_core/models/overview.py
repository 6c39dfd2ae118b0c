"""Models as `painter models` shows them."""

from datetime import datetime

from pydantic import BaseModel

from painter_core.database import evaluations, models
from painter_core.database.models import Version
from painter_core.evaluation.results import TEST_SPLIT, Evaluation
from painter_core.models.card import ModelCard
from painter_core.models.registry import champion_alias
from painter_core.workspace import Workspace


class Listing(BaseModel):
    model: str
    aliases: list[str]
    target: str
    recipe: str
    labels: int
    works: int
    accuracy: float | None
    """On the test split."""
    created_at: datetime


class Details(Listing):
    card: ModelCard
    evaluations: list[Evaluation]
    promotions: list[str]


def details(workspace: Workspace, version: Version) -> Details:
    card = version.card
    with workspace.database.read() as db:
        aliases = [name for name, n in models.alias_versions(db).items() if n == version.number]
        scores = evaluations.history(db, version.number)
        moves = models.history(db, champion_alias(card.target))
    return Details(
        model=version.name,
        aliases=aliases,
        target=card.target,
        recipe=card.recipe.name,
        labels=len(card.labels),
        works=card.works,
        accuracy=next((e.accuracy for e in reversed(scores) if e.scope == TEST_SPLIT), None),
        created_at=version.created_at,
        card=card,
        evaluations=scores,
        promotions=[
            f"{move.created_at:%Y-%m-%d %H:%M} v{move.version} became champion: {move.reason}"
            for move in moves
            if version.number in (move.version, move.previous)
        ],
    )


def listings(workspace: Workspace) -> list[Listing]:
    with workspace.database.read() as db:
        versions = models.every_version(db)
    return [Listing(**dict(details(workspace, version))) for version in versions]
