import pytest
from hypothesis import given
from hypothesis import strategies as st

from painter_core.catalog.artists import resolve
from painter_core.catalog.names import parse_name
from painter_core.catalog.records import Record

CEZANNE = [
    *("Paul Cézanne", "paul-cezanne", "Paul_Cezanne", " PAUL  CEZANNE", "Cézanne, Paul"),
    *("Paul Cezanne (French, 1839–1906)", "Paul Ce\u0301zanne", "Paul\xa0Cezanne (French)"),
    *(
        "Cézanne, Paul, 1839-1906",
        "Paul Cézanne, French, 1839-1906",
        "Paul Cézanne 1839-1906",
        "Paul Cezanne\nFrench, 1839–1906",
    ),
]
DISTINCT = [
    *("Pieter Bruegel the Elder", "Pieter Bruegel the Younger", "Pieter Bruegel"),
    *("Joos de Momper", "Joos de Momper, II", "葛飾北斎", "歌川広重", "Илья Репин", "Иван Шишкин"),
    *("かわ", "がわ", "John Smith (1652–1743)", "John Smith (British, 1749–1831)", "John Smith"),
]


def names(spellings, aliases=None):
    return {artist.name for artist in resolve(spellings, aliases or {}).values()}


@given(st.permutations(CEZANNE + DISTINCT))
def test_spellings_join_and_people_stay_apart_in_any_order(spellings):
    found = resolve(spellings, {})
    assert {found[text].name for text in CEZANNE} == {"Paul Cézanne"}
    assert len({found[text].name for text in DISTINCT}) == len(DISTINCT)
    again = resolve([*spellings, *names(spellings)], {})
    assert all(again[artist.name] == artist for artist in found.values()), (
        "a label finds its artist"
    )


@pytest.mark.parametrize(
    ("spellings", "shown"),
    [
        (["claude-monet"], "Claude Monet"),
        (["Gogh, Vincent van", "vincent-van-gogh", "Vincent_van_Gogh"], "Vincent van Gogh"),
        (
            ["Bruegel the Elder, Pieter", "Pieter Bruegel (the Elder)", "pieter-bruegel-the-elder"],
            None,
        ),
        (
            ["Momper, Joos de, II", "Joos de Momper, II", "Joos de Momper II", "joos-de-momper-ii"],
            None,
        ),
        (["Georgia O'Keeffe", "georgia-o-keeffe", "Georgia O’Keeffe"], None),
        (["Bosch (c. 1450–1516)", "Bosch (1453-1516)", "Bosch"], "Bosch"),
        (["Peder Krøyer", "Peder Kroyer"], "Peder Krøyer"),
    ],
)
def test_one_artist(spellings, shown):
    [name] = names(spellings)
    assert name == (shown or name)


def test_aliases_join_the_rest_even_in_a_chain_or_circle():
    spellings = ["Rembrandt", "rembrandt-van-rijn", "Rembrandt Harmensz."]
    chain = {"Rembrandt Harmensz.": "Rembrandt van Rijn", "Rembrandt van Rijn": "Rembrandt"}
    assert names(spellings, chain) == {"Rembrandt"}
    assert len(names(spellings, chain | {"Rembrandt": "Rembrandt Harmensz."})) == 1


@pytest.mark.parametrize(
    ("text", "qualifier", "person"),
    [
        *(
            (f"{qualifier} Frans Hals", qualifier, "Frans Hals")
            for qualifier in (
                "Workshop of",
                "Studio of",
                "Circle of",
                "Follower of",
                "Manner of",
                "School of",
                "After",
                "Attributed to",
            )
        ),
        ("workshop-of-frans-hals", "Workshop of", "frans-hals"),
        ("Frans Hals (attributed to)", "Attributed to", "Frans Hals"),
        ("Frans Hals (?)", "Attributed to", "Frans Hals"),
        ("Frans Hals and workshop", "Workshop of", "Frans Hals"),
        ("Frans Hals (and workshop)", "Workshop of", "Frans Hals"),
        ("Frans Hals and assistants", "Workshop of", "Frans Hals"),
        ("Attributed to the workshop of Frans Hals", "Workshop of", "Frans Hals"),
        ("Artist unknown, French", "Unknown", ""),
        ("Vergós Workshop", "Workshop of", "Vergós"),
        *((text, "Unknown", "") for text in ("Unknown", "Artist unknown", "Anonymous", "N/A", "?")),
        *(
            (text, "School", "")
            for text in (
                "Italian",
                "Flemish School",
                "French, 18th century",
                "Northern Italian; possibly Verona",
            )
        ),
        *(
            (text, None, text)
            for text in (
                "Daniel Chester French",
                "French, Daniel Chester",
                "Master of Pulkau",
                "El Greco",
                "Man Ray",
            )
        ),
    ],
)
def test_a_qualifier_is_kept_apart(text, qualifier, person):
    assert parse_name(text)[:2] == (qualifier, person)


@given(st.text())
def test_any_text_is_a_person_or_has_a_qualifier(text):
    name = parse_name(text)
    assert name.key or name.qualifier


@pytest.mark.parametrize(
    ("date", "year"),
    [
        ("1955.0", 1955),
        ("c.1890", 1890),
        ("September 1888", 1888),
        ("1890s", 1890),
        (None, None),
        ("XIX cent.", None),
    ],
)
def test_a_year_is_taken_where_there_is_one(date, year):
    assert Record("a.jpg", date=date).year == year
