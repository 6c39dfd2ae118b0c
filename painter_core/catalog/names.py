"""Taking an artist's name apart, as catalogs write it."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from painter_core.catalog.vocabulary import ALSO_SURNAMES, NO_NAME, SCHOOL_WORDS, SCHOOLS

UNKNOWN, SCHOOL = "Unknown", "School"

_QUALIFIERS = {
    "Workshop of": r"(?:the )?(?:work ?shop|atelier|assistants?)(?: of)?",
    "Studio of": r"(?:the )?studio(?: of)?",
    "Circle of": r"(?:the )?circle(?: of)?",
    "Follower of": r"(?:a )?(?:followers?|pupil|imitator)(?: of)?",
    "Manner of": r"(?:in the )?(?:manner|style)(?: of)?",
    "School of": r"(?:the )?school(?: of)?",
    "After": r"(?:copy )?after|copy of",
    "Formerly attributed to": r"(?:formerly|previously) attributed(?: to)?",
    "Attributed to": r"(?:attributed|ascribed|attr(?:ib)?\.?)(?: to)?|possibly|probably|\?",
}
_BEFORE = {
    name: re.compile(rf"(?:{words.replace(' ', '[ -]')})(?: by)?[ :-]+(.+)", re.IGNORECASE)
    for name, words in _QUALIFIERS.items()
}
_BEHIND = {
    name: re.compile(
        rf"(.+?)(?:, ?| ?[(\[]| |(?=\?))(?:(?:and|with|&) )?(?:{words})[)\]]?", re.IGNORECASE
    )
    for name, words in _QUALIFIERS.items()
}
_YEARS = (
    r"\d{3,4}(?:/\d+)?\??\s*[-–—]\D{0,25}\d{2,4}|\b(?:b\.|born|d\.|died|active|fl\.)\D{0,25}\d{4}"
)
_LIFE = re.compile(
    rf"\s*(?:[(\[][^()\[\]]*?(?:{_YEARS})[^()\[\]]*[)\]]|[,\s]\s*(?:c\. ?)?(?:{_YEARS})\.?$)"
)
_GENERATION = re.compile(
    r"\(?\b((?i:(?:the[ -])?(?:elder|younger)|jr|sr|junior|senior)|III?|IV)\b\.?\)?(?=,|$)"
)
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})


class Name(NamedTuple):
    qualifier: str | None
    person: str = ""
    """As written, less the qualifier and the life dates. Empty if nobody is named."""
    key: str = ""
    life: tuple[int, ...] = ()


def fold(text: str) -> str:
    """Letters and digits only, without case, and without accents on Latin letters."""
    kept = ""
    for char in unicodedata.normalize("NFKD", text).casefold().translate(_UNACCENTED):
        if char.isalnum() or (unicodedata.category(char)[0] == "M" and not kept[-1:].isascii()):
            kept += char
    return kept


@lru_cache(maxsize=2**16)
def parse_name(text: str) -> Name:
    text = re.sub(
        r"\s*\n(.+)", r" (\1)", text.strip()
    )  # some museums put the life on a second line
    text = " ".join(unicodedata.normalize("NFC", text).replace("_", " ").split())
    life: tuple[int, ...] = ()
    if found := _LIFE.search(text):
        if not re.search(r"active|fl\.|^\D*\bd(\.|ied)", found[0]):
            life = tuple(map(int, re.findall(r"\d{3,4}", found[0])[:2]))
        text = (text[: found.start()] + text[found.end() :]).strip()
    # A nationality in brackets, or after a whole name. "Chester, French" may be a person.
    for ending in (r"(.+?) ?\((.+)\)", r"(.+[ ,].+), ([^,]+)"):
        if (found := re.fullmatch(ending, text)) and _is_school(found[2]):
            text = found[1]

    if (
        not fold(text)
        or fold(text) in NO_NAME
        or re.search(r"(?i)(^|[,(] ?|artist |painter )(unknown|anonym|unidentified)", text)
    ):
        return Name(UNKNOWN)
    if _is_school(text):
        return Name(SCHOOL)
    for patterns in (_BEFORE, _BEHIND):
        for qualifier, pattern in patterns.items():
            if found := pattern.fullmatch(text):
                inner = parse_name(found[1])
                return inner._replace(
                    qualifier=inner.qualifier if inner.key and inner.qualifier else qualifier,
                    life=life or inner.life,
                )
    return Name(None, text, _key(text), life)


def _key(person: str) -> str:
    """Given names first, and "the Elder" or "II" last, wherever they stood."""
    generation = ""
    if (found := _GENERATION.search(person)) and found.start():
        generation = fold(found[1]).removeprefix("the")
        generation = f"the{generation}" if generation in {"elder", "younger"} else generation
        person = person[: found.start()] + person[found.end() :]
    parts = [part for part in person.split(",") if part.strip()]
    return fold("".join(reversed(parts) if len(parts) == 2 else parts)) + generation


def _is_school(text: str) -> bool:
    """Such as "Flemish", "Italian or Spanish" or "Northern Italian; possibly Verona"."""
    head, mark, rest = (*re.split(r"([;,(])", text.lower(), maxsplit=1), "", "")[:3]

    def only_school_words(part: str) -> bool:
        words = re.findall(r"\w+", part)
        return all(w in SCHOOLS or w in SCHOOL_WORDS or w[0].isdigit() for w in words)

    if not only_school_words(head) or not SCHOOLS.intersection(re.findall(r"\w+", head)):
        return False
    return not (mark == "," and head.strip() in ALSO_SURNAMES and not only_school_words(rest))
