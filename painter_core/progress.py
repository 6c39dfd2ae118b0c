"""Long steps announce their progress here; the terminal and Prefect listen."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Listener = Callable[[str, int], AbstractContextManager[Advance]]

_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


@contextmanager
def progress(step: str, total: int) -> Iterator[Advance]:
    """Yield a function to call with each amount of work done. An empty step stays silent."""
    with ExitStack() as stack:
        sinks = [stack.enter_context(listen(step, total)) for listen in _listeners.get() if total]

        def advance(amount: int) -> None:
            for sink in sinks:
                sink(amount)

        yield advance
