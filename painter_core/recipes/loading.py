"""Finding and validating recipe files."""

import tomllib
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from painter_core.errors import UsageError, describe
from painter_core.recipes.recipe import Backbone, Recipe

_FOLDER = Path(__file__).parent


def built_in() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_recipe(reference: str, changes: Iterable[str] = ()) -> Recipe:
    """A built-in recipe by name, or a TOML file, with changes such as `search.trials=5`."""
    fields = _fields(reference, Path(), ())
    fields = _extended(fields, [_anchored(_parse(change), Path.cwd()) for change in changes])
    try:
        return Recipe.model_validate({"name": Path(reference).stem} | fields)
    except ValidationError as error:
        raise UsageError(
            f"The recipe {reference} is not valid: {describe(error)}.",
            "docs/recipes.md lists the fields.",
        ) from error


def _fields(reference: str, folder: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    path = (
        _FOLDER / f"{reference}.toml" if reference in built_in() else folder / reference
    ).resolve()
    if not path.is_file():
        raise UsageError(
            f"There is no recipe '{reference}'.",
            f"Give a TOML file, or one of: {', '.join(built_in())}.",
        )
    if path in children:
        raise UsageError(f"The recipe {path} extends itself.", "Remove its `extends` line.")
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, OSError) as error:
        raise UsageError(f"Cannot read the recipe {path}: {error}.", "Save it as TOML.") from error
    fields = _anchored(fields, path.parent)
    if "extends" not in fields:
        return fields
    return _extended(_fields(str(fields.pop("extends")), path.parent, (*children, path)), [fields])


def _anchored(fields: dict[str, Any], folder: Path) -> dict[str, Any]:
    backbone = fields.get("backbone")
    while isinstance(backbone, dict):
        if backbone.get("weights") not in (None, "pretrained", "random"):
            backbone["weights"] = str(folder / Path(str(backbone["weights"])).expanduser())
        backbone = backbone.get("beside")
    return fields


def _parse(change: str) -> dict[str, Any]:
    """The value is TOML, or plain text, or `none` to switch a field or section off."""
    field, equals, text = (part.strip() for part in change.partition("="))
    if not equals or not field:
        raise UsageError(f"'{change}' is not FIELD=VALUE.", "For example: search.trials=5")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = None if text == "none" else text
    for key in reversed(field.split(".")):
        value = {key: value}
    return dict(value)


def _extended(base: dict[str, Any], changes: list[dict[str, Any]]) -> dict[str, Any]:
    """Some fields are inherited only with their network, and glimpses only with its depth too."""
    fields = reduce(_merge, changes, base)
    own = {key for c in changes if isinstance(c.get("backbone"), dict) for key in c["backbone"]}
    if (trunk := _trunk(fields)) and (before := _trunk(base)) and trunk != before:
        bound = {"glimpse_taps"} if trunk[0] == before[0] else {"glimpse_taps", "text", "beside"}
        for field in bound - own:
            fields["backbone"].pop(field, None)
    return fields


def _trunk(fields: dict[str, Any]) -> tuple[str, list[int]] | None:
    """The network and its last whole block. None if the fields do not say, or not validly."""
    try:
        backbone = Backbone.model_validate(fields["backbone"] | {"glimpse_taps": ()})
    except (KeyError, TypeError, ValidationError):
        return None
    return backbone.name, backbone.taps[-1:]


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merge(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
