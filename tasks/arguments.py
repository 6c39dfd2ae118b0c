"""Checking a flow's parameters."""

from pathlib import Path

from prefect.runtime import deployment
from pydantic import ValidationError

from painter_core.datasets.selection import Selection, Target
from painter_core.errors import UsageError, describe
from painter_core.images.locations import absolute
from painter_core.recipes.loading import built_in, load_recipe
from painter_core.recipes.recipe import Recipe
from painter_core.settings import relative_locations

Several = list[str] | str | None
"""A repeatable option, which a deployment may also be given as one text."""


def location(text: str) -> str:
    if deployment.id and "://" not in text and not Path(text).is_absolute():
        raise UsageError(
            f"'{text}' is a relative path, and a deployment's run starts in a temporary folder.",
            "Give an absolute path that the worker can read, or an s3:// URL.",
        )
    return absolute(text)


def several(value: Several) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value or ())


def recipe_named(reference: str, changes: Several = None) -> Recipe:
    is_file = reference not in built_in() and Path(reference).suffix
    return load_recipe(location(reference) if is_file else reference, several(changes))


def selection(
    recipe: Recipe,
    collection: Several,
    min_works: int | None,
    top_artists: int | None,
    target: Target,
) -> Selection:
    try:
        return Selection(
            target=target,
            qualifiers=recipe.data.qualifiers,
            collections=several(collection),
            min_works=recipe.data.min_works if min_works is None else min_works,
            top_artists=recipe.data.top_artists if top_artists is None else top_artists,
        )
    except ValidationError as error:
        raise UsageError(f"A parameter is wrong: {describe(error)}.") from error


def check_settings() -> None:
    """In a deployment's temporary folder, what is stored under a relative path would be lost."""
    if deployment.id and (names := list(relative_locations())):
        raise UsageError(
            f"This worker's {names[0]} is relative, and its runs start in a temporary folder.",
            "Make it absolute, or start the worker with `painter worker`.",
        )
