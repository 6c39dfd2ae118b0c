"""The entry point. Commands import what they need themselves, so that --help is instant."""

import atexit
import gc
import sys

import typer

from deployments.environment import collect_rarely, keep_freed_memory
from painter_cli import jobs, models, service

app = typer.Typer(
    help="Suggest who painted each image in a folder, from a catalog of known works.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(jobs.app)
app.add_typer(service.app)
app.add_typer(models.app, name="models")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    collect_rarely()
    keep_freed_memory()
    atexit.register(gc.freeze)  # spares a last collection
    app(prog_name="painter")
