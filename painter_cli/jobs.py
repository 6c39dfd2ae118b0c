"""The commands that run a flow."""

import os
import secrets
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from painter_cli import options
from painter_cli.terminal import execute, run_flow

app = Typer()

_OWN = ("json", "verbose")
_READING = ("images", "collection", "format", "column", "encoding", "sheet", "aliases")
_FOLDER_HELP = "A folder, an image, a zip or an s3:// prefix."


def _flow(
    reference: str, arguments: dict[str, Any], meanwhile: Callable[[], None] | None = None
) -> None:
    """Run a flow whose parameters are named like the command's `arguments`."""
    parameters = {name: value for name, value in arguments.items() if name not in _OWN}

    def action() -> Any:
        from painter_core.images.locations import absolute

        # Prefect cannot record a parameter that is not valid text.
        for name in parameters.keys() & {"source", "folder", "out"}:
            parameters[name] = absolute(parameters[name])
        return run_flow(reference, parameters, meanwhile)

    execute(action, lambda result: result.summary(), arguments["json"], arguments["verbose"])


def _new_folder() -> str:
    return f"attributions-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


@app.command()
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where all of it goes.")] = Path(
        "painter-demo"
    ),
    json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Run the whole job on synthetic paintings by made-up painters, apart from your own data."""

    def action() -> Any:
        from painter_core.attribution.delivery import check_out
        from painter_core.demo.collection import write_demo

        folder = out.absolute()
        check_out(str(folder))
        # A made-up painter must never reach the user's catalog or become their champion.
        os.environ.update(
            PAINTER_HOME=str(folder / "home"),
            PAINTER_DATABASE_URL="",
            PAINTER_STORAGE_URL="",
            PREFECT_API_URL="",
        )
        source, unlabelled = map(str, write_demo(folder))
        results = str(folder / "results")
        return run_flow(
            "flows.run:run_everything", {"source": source, "folder": unlabelled, "out": results}
        )

    caution = "These paintings and painters are synthetic: the figures say nothing about real art."
    execute(action, lambda result: f"{caution}\n{result.summary()}", json, verbose)


@app.command()
def run(
    source: options.Source,
    folder: Annotated[str, Option("--attribute", metavar="FOLDER", help=_FOLDER_HELP)],
    out: options.Out = None,
    images: options.Images = None,
    collection: options.NewCollection = None,
    format: options.Format = None,
    column: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    aliases: options.Aliases = None,
    recipe: options.Recipe = "default",
    set: options.Changes = None,
    min_works: options.MinWorks = None,
    top_artists: options.TopArtists = None,
    json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Ingest SOURCE, train on it, evaluate, and attribute FOLDER with the new model."""
    arguments = locals() | {"out": out or _new_folder()}
    arguments["reading"] = {name: arguments.pop(name) for name in _READING}
    _flow("flows.run:run_everything", arguments)


@app.command()
def ingest(
    source: options.Source,
    images: options.Images = None,
    collection: options.NewCollection = None,
    format: options.Format = None,
    column: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    aliases: options.Aliases = None,
    json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Read labelled works into a collection. Run it again whenever the source changes."""
    _flow("flows.ingest:ingest_catalog", locals())


def _on_a_dataset(name: str, flow: str, description: str) -> None:
    def command(
        recipe: options.Recipe = "default",
        set: options.Changes = None,
        collection: options.Collections = None,
        min_works: options.MinWorks = None,
        top_artists: options.TopArtists = None,
        target: options.Target = "artist",
        json: options.Json = False,
        verbose: options.Verbose = False,
    ) -> None:
        _flow(flow, {name: value for name, value in locals().items() if name != "flow"})

    app.command(name, help=description)(command)


_on_a_dataset(
    "train",
    "flows.train:train_model",
    "Train a model. It becomes champion if it is the first, or wins the promotion test.",
)
_on_a_dataset(
    "compare",
    "flows.compare:compare_classifiers",
    "Tune and score every classifier on a recipe's embedding.",
)


@app.command()
def sweep(
    vary: Annotated[
        list[str], Option(metavar="FIELD=A,B", help="Values to try for a field. Repeatable.")
    ],
    recipe: options.Recipe = "paper-resnet",
    set: options.Changes = None,
    collection: options.Collections = None,
    min_works: options.MinWorks = None,
    top_artists: options.TopArtists = None,
    target: options.Target = "artist",
    json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Fine-tune every combination of some settings, and rank them on the validation split."""
    _flow("flows.sweep:sweep_fine_tuning", locals())


@app.command()
def evaluate(
    model: options.Model = "champion",
    collection: Annotated[
        str | None, Option(metavar="NAME", help="Score on this instead of the test split.")
    ] = None,
    json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Score a model on labelled works that it did not learn from."""
    _flow("flows.evaluate:evaluate_model", locals())


@app.command()
def attribute(
    folder: Annotated[str, Argument(help=_FOLDER_HELP)],
    model: options.Model = "champion",
    out: options.Out = None,
    heat_maps: Annotated[
        bool, Option("--heat-maps", help="Also show which regions drove each answer. It is slow.")
    ] = False,
    known_share: Annotated[
        float | None,
        Option(
            metavar="F",
            help="The share of the images, from 0 to 1, that are by the model's artists. "
            "Default: estimated from the images.",
        ),
    ] = None,
    json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Suggest a painter for every image in FOLDER."""
    arguments = locals() | {"out": out or _new_folder()}
    _flow("flows.attribute:attribute_folder", arguments, partial(_load_model, model))


def _load_model(reference: str) -> None:
    from painter_core.attribution.runs import load_ahead
    from painter_core.workspace import open_workspace

    load_ahead(open_workspace(), reference)
