"""Options that several commands share."""

from typing import Annotated, Literal

from typer import Argument, Option

Json = Annotated[bool, Option("--json", help="Print one JSON object instead of a summary.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show Prefect's logs, and tracebacks.")]

Source = Annotated[str, Argument(help="A catalog file, or a folder or zip of images.")]
Images = Annotated[
    list[str] | None,
    Option(metavar="LOCATION", help="Where the images are, if not beside the catalog. Repeatable."),
]
NewCollection = Annotated[
    str | None, Option(metavar="NAME", help="The collection to fill. Default: named after SOURCE.")
]
Format = Annotated[
    Literal["table", "kaggle", "artgan", "folders", "wikiart", "best-artworks"] | None,
    Option(help="The kind of catalog. Default: recognised from SOURCE."),
]
Columns = Annotated[
    list[str] | None,
    Option(metavar="FIELD=HEADER", help="Name a column, as in artist=Maler. Repeatable."),
]
Encoding = Annotated[str, Option(metavar="NAME", help="The catalog's encoding, such as cp1252.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of an xlsx file.")]
Aliases = Annotated[
    str | None, Option(metavar="FILE", help="A table with alias and artist columns. It is kept.")
]

Recipe = Annotated[str, Option(metavar="NAME|FILE", help="A built-in recipe or a TOML file.")]
Collections = Annotated[
    list[str] | None, Option(metavar="NAME", help="Learn from this collection only. Repeatable.")
]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="FIELD=VALUE", help="Change a field of the recipe. Repeatable."),
]
MinWorks = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Leave out artists with fewer works. Default: the recipe's."),
]
TopArtists = Annotated[
    int | None, Option(min=2, metavar="N", help="Keep only the artists with the most works.")
]
Target = Annotated[Literal["artist", "style", "genre"], Option(help="What the model names.")]

Model = Annotated[str, Option(metavar="REF", help="A version, such as v3, or an alias.")]
Out = Annotated[
    str | None, Option(metavar="DIR", help="Where to copy the results. Default: a new folder here.")
]
