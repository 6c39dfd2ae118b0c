"""`painter models`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Typer

from painter_cli import options
from painter_cli.terminal import execute
from painter_core.reports.text import table

if TYPE_CHECKING:
    from painter_core.models.overview import Details, Listing
    from painter_core.models.promotion import Decision
    from painter_core.workspace import Workspace

app = Typer(help="List, inspect, promote and move models.", no_args_is_help=True)

Reference = Annotated[str, Argument(metavar="REF", help="A version, such as v3, or an alias.")]


def _workspace() -> "Workspace":
    from painter_core.workspace import open_workspace

    return open_workspace()


def _table(listed: "list[Listing]") -> str:
    header = ["model", "alias", "target", "recipe", "labels", "works", "test top-1", "made (UTC)"]
    rows = [
        [
            *(row.model, ", ".join(row.aliases), row.target, row.recipe),
            *(f"{row.labels:,}", f"{row.works:,}"),
            "" if row.accuracy is None else f"{row.accuracy:.1%}",
            f"{row.created_at:%Y-%m-%d %H:%M}",
        ]
        for row in listed
    ]
    return table(header, rows) if rows else "There is no model yet. Run `painter train`."


def _describe(model: "Details") -> str:
    from painter_core.models.description import card_text

    return "\n".join(
        [
            f"{_table([model])}\n\n{card_text(model.card)}\n",
            *(evaluation.summary() for evaluation in model.evaluations),
            *model.promotions,
        ]
    )


@app.command("list")
def list_(json: options.Json = False) -> None:
    """List every model."""
    from painter_core.models.overview import listings

    execute(lambda: {"models": listings(_workspace())}, lambda r: _table(r["models"]), json)


@app.command()
def show(reference: Reference = "champion", json: options.Json = False) -> None:
    """Show how a model was made, and how it has scored."""
    from painter_core.models.overview import details
    from painter_core.models.registry import find_version

    execute(lambda: details(_workspace(), find_version(_workspace(), reference)), _describe, json)


@app.command()
def promote(reference: Reference, json: options.Json = False) -> None:
    """Make a model champion, without the promotion test."""
    from painter_core.models import promotion

    execute(
        lambda: promotion.promote(_workspace(), reference), lambda result: result.summary(), json
    )


@app.command()
def rollback(target: options.Target = "artist", json: options.Json = False) -> None:
    """Undo the latest promotion."""
    from painter_core.models.promotion import roll_back

    execute(lambda: roll_back(_workspace(), target), lambda result: result.summary(), json)


@app.command()
def export(
    reference: Reference = "champion",
    file: Annotated[Path | None, Argument(help="Default: painter-VERSION.zip")] = None,
    json: options.Json = False,
) -> None:
    """Write a model to one file, for another installation or for Python."""
    from painter_core.models.registry import export_model, find_version

    def action() -> dict[str, str]:
        name = find_version(_workspace(), reference).name
        path = (file or Path(f"painter-{name}.zip")).absolute()
        export_model(_workspace(), name, path)
        return {"model": name, "path": str(path)}

    execute(action, "Wrote {model} to {path}".format_map, json)


@app.command("import")
def import_(file: Path, json: options.Json = False) -> None:
    """Add an exported model. It takes the promotion test, like a model trained here."""
    from painter_core.models.promotion import challenge
    from painter_core.models.registry import import_model

    def action() -> "Decision":
        return challenge(_workspace(), import_model(_workspace(), file).name)

    execute(action, lambda result: f"Imported {result.model}. {result.summary()}", json)
