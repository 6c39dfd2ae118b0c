"""What surrounds every command: settings, progress bars, errors, and printing the result."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TypeVar

import typer

from deployments.environment import FOR_RUNS, QUIET, TAG, set_defaults

T = TypeVar("T")

_FROM_DOTENV = ("PAINTER_", "AWS_", "PREFECT_", "HF_")


def execute(
    action: Callable[[], T], summarise: Callable[[T], str], as_json: bool, verbose: bool = False
) -> T:
    from pydantic_core import to_jsonable_python

    from painter_core.errors import PainterError, UsageError
    from painter_core.progress import listening

    try:
        _load_settings(verbose)
        with redirect_stdout(sys.stderr), listening(_progress_bar):
            result = action()
    except PainterError as error:
        if verbose:
            logging.getLogger(__name__).exception("The command failed.")
        print(f"Error: {error.cause}\n{error.fix}".strip(), file=sys.stderr)
        if as_json:
            print(json.dumps({"error": error.cause, "fix": error.fix}))
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
    if text := json.dumps(to_jsonable_python(result)) if as_json else summarise(result):
        print(text, flush=True)
    return result


def run_flow(
    reference: str, parameters: dict[str, Any], meanwhile: Callable[[], None] | None = None
) -> Any:
    """Run a flow in this process, on the user's Prefect server or else on a temporary one.

    That one takes seconds to start, which `meanwhile` may use to load what the flow will need.
    """
    from pkgutil import resolve_name

    from deployments.temporary import temporary_server

    with ExitStack() as stack:
        own_server = bool(os.environ.get("PREFECT_API_URL"))
        if not own_server:
            stack.enter_context(temporary_server())

        from deployments.checks import check_server
        from painter_core.errors import PainterError
        from painter_core.workspace import open_workspace

        # A server that is away from the start is more likely a wrong setting: say so at once.
        open_workspace()
        if own_server:
            from prefect import tags

            check_server()
            # A tagged task asks for a slot, which a temporary server's SQLite can delay by seconds.
            stack.enter_context(tags(TAG))
        flow = resolve_name(reference)
        if meanwhile and not own_server:
            with suppress(PainterError):  # the flow will meet it too, and report it in its turn
                meanwhile()
        return flow(**parameters)


def _load_settings(verbose: bool) -> None:
    from dotenv import dotenv_values

    from painter_core.errors import UsageError

    try:
        found = dotenv_values(Path(".env"), encoding="utf-8-sig")
    except (UnicodeDecodeError, OSError) as error:
        raise UsageError(f"Cannot read .env: {error}.", "Save it as UTF-8 text.") from error
    set_defaults({k: v for k, v in found.items() if v and k.startswith(_FROM_DOTENV)})
    set_defaults(FOR_RUNS)
    if not verbose:
        set_defaults(QUIET)


@contextmanager
def _progress_bar(step: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description:<24}", markup=False),
        progress.BarColumn(24),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with progress.Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task(step, total=total)
        yield lambda amount: bar.advance(task, amount)
