"""Pieces of plain-text summaries."""


def counts(result: object, *names: str) -> str:
    return ", ".join(f"{getattr(result, name):,} {name}" for name in names if getattr(result, name))


def lines(*texts: str | None) -> str:
    return "\n".join(filter(None, texts))


def table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in [header, *rows])
