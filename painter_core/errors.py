"""Errors that are shown to users as a cause and a fix, without a traceback."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class PainterError(Exception):
    """The job cannot be done."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause} {self.fix}".strip()


class UsageError(PainterError):
    """An argument or a setting is wrong."""


class UnavailableError(PainterError):
    """A server did not answer. This is the only kind of error that is retried."""


class DamagedError(PainterError):
    """A stored object is missing or does not match its hash."""


class UnreadableError(PainterError):
    """One file cannot be read. It gets a row with the reason, and the run goes on."""


class OutOfReachError(PainterError):
    """A helping worker cannot read a job's files, and leaves them to the others."""


def describe(error: "ValidationError") -> str:
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in error.errors()
    )
