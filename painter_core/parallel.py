"""Work on every core. Threads, because forking inside a Prefect task can hang."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


@cache
def cores() -> int:
    """The cores that this process may use, within a container's limit."""
    from joblib import cpu_count

    return int(cpu_count())


@contextmanager
def thread_pool(threads: int = 0) -> Iterator[ThreadPoolExecutor]:
    """What has not started when the block ends is dropped, so that Ctrl-C is not kept waiting."""
    pool = ThreadPoolExecutor(threads or cores())
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def thread_map(function: Callable[[T], R], items: Iterable[T], threads: int = 0) -> list[R]:
    with thread_pool(threads) as pool:
        return list(pool.map(function, items))


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
