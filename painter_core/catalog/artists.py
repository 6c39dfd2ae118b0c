"""Artist identity: which spellings name the same person, and which of them to show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from painter_core.catalog.names import Name, parse_name

Life = tuple[int, ...]


class Artist(NamedTuple):
    key: str
    name: str


def resolve(spellings: Iterable[str], aliases: Mapping[str, str]) -> dict[str, Artist]:
    """The artist of each spelling that names one. The order of `spellings` does not matter."""
    targets = {_identity(parse_name(alias)): parse_name(name) for alias, name in aliases.items()}
    groups: dict[str, dict[str, Name]] = defaultdict(dict)
    for text in spellings:
        if (name := _follow(parse_name(text), targets)).key:
            groups[name.key][text] = name

    resolved = {}
    for key, names in groups.items():
        shown = _tidy(max((name.person for name in names.values()), key=_quality))
        lives = _lives({name.life for name in names.values() if name.life})
        namesakes = len(set(lives.values())) > 1
        for text, name in names.items():
            # Beside two namesakes, a spelling without dates could be either, so it joins neither.
            if namesakes and name.life:
                life = lives[name.life]
                years = "–".join(map(str, life)) if len(life) > 1 else f"born {life[0]}"
                resolved[text] = Artist(f"{key} {years}", f"{shown} ({years})")
            else:
                resolved[text] = Artist(key, shown)
    return resolved


def _identity(name: Name) -> tuple[str, Life]:
    return name.key, name.life


def _follow(name: Name, targets: Mapping[tuple[str, Life], Name]) -> Name:
    path: list[Name] = []
    while target := targets.get(_identity(name)) or targets.get((name.key, ())):
        if target in path:  # aliases in a circle all end at the same one of its members
            return min(path[path.index(target) :], key=_identity)
        path.append(name := target)
    return name


def _lives(lives: set[Life]) -> dict[Life, Life]:
    """Sources disagree a little on dates: a life is the same if it starts or ends with another."""
    first: dict[Life, Life] = {}
    for life in sorted(lives, key=lambda life: (-len(life), life)):
        same = (
            o for o in first.values() if any(abs(a - b) <= 1 for a, b in zip(life, o, strict=False))
        )
        first[life] = next(same, life)
    return first


def _quality(person: str) -> tuple[object, ...]:
    mixed_case = person not in (person.lower(), person.upper())
    accents = sum(char.isalpha() and not char.isascii() for char in person)
    return mixed_case, "," not in person, " " in person, accents, len(person), person


def _tidy(person: str) -> str:
    """A name known only from file names, or in capitals, is given ordinary case."""
    if any(map(str.isdigit, person)) or person not in (person.lower(), person.upper()):
        return person
    return (person if " " in person else person.replace("-", " ")).title()
