"""What every task has in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import State, Task, task
from prefect.cache_policies import NO_CACHE

from painter_core.errors import UnavailableError
from painter_core.progress import listening
from painter_core.settings import read_settings
from tasks.arguments import check_settings
from tasks.artifacts import progress_artifact

P = ParamSpec("P")
R = TypeVar("R")

_SHARES_OF_PATIENCE = (1, 2, 4, 8, 15, 30)


def step(function: Callable[P, R]) -> Task[P, R]:
    """A task that is retried, for PAINTER_RETRY_SECONDS in all, while a server is away.

    Prefect caches nothing: the workspace itself knows what work is finished.
    """

    @wraps(function)
    def watched(*arguments: P.args, **options: P.kwargs) -> R:
        check_settings()
        with listening(progress_artifact):
            return function(*arguments, **options)

    unit = read_settings().retry_seconds / sum(_SHARES_OF_PATIENCE)
    return task(
        name=function.__name__.replace("_", "-"),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(_SHARES_OF_PATIENCE),
        retry_delay_seconds=[unit * share for share in _SHARES_OF_PATIENCE],
        retry_condition_fn=_server_is_away,
    )(watched)


def _server_is_away(_task: object, _run: object, state: State[Any]) -> bool:
    return isinstance(state.data, UnavailableError)
