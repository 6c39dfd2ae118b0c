"""The demo's files: a long-tailed catalog, and a folder that is mostly by other painters."""

import io
import random
from itertools import combinations
from pathlib import Path

from painter_core.demo.paintings import MANNERS, Manner, paint_layers
from painter_core.storage.files import atomic_file

_CATALOG_WORK_COUNTS = (30, 24, 18, 14, 10, 8, 6, 5, 4, 4, 3, 3, 2, 2, 2, 2, *[1] * 36)
_NEW_KNOWN_WORK_COUNTS = (3, 3, 3, 2, 2, 2, 1, 1)
_NEW_WORKS_PER_UNKNOWN_PAINTER = 2
_UNKNOWN_PAINTER_COUNT = 11
_FIRST_NEW_NUMBER = 100
_HUES = {"Red": 0.0, "Green": 0.33, "Blue": 0.64}


def write_demo(directory: Path) -> tuple[Path, Path]:
    """Return the catalog and the unlabelled folder, whose file names give away the painter."""
    catalog, unlabelled = directory / "synthetic-catalog", directory / "synthetic-unlabelled"
    painters = _create_painters()
    names = list(painters)
    known, unknown = names[: len(_CATALOG_WORK_COUNTS)], names[-_UNKNOWN_PAINTER_COUNT:]

    def save(path: Path, name: str, number: int, quality: int = 90) -> None:
        if not path.exists():
            buffer = io.BytesIO()
            paint_layers(name, number, painters[name]).save(buffer, "JPEG", quality=quality)
            with atomic_file(path, durable=False) as file:
                file.write(buffer.getvalue())

    for name, count in zip(known, _CATALOG_WORK_COUNTS, strict=True):
        for number in range(count):
            save(catalog / name / f"{number:02}.jpg", name, number)
    new_counts = dict(zip(known, _NEW_KNOWN_WORK_COUNTS, strict=False))
    new_counts |= dict.fromkeys(unknown, _NEW_WORKS_PER_UNKNOWN_PAINTER)
    for name, count in new_counts.items():
        for number in range(_FIRST_NEW_NUMBER, _FIRST_NEW_NUMBER + count):
            save(unlabelled / f"{name} {number}.jpg", name, number)
    save(unlabelled / f"{known[0]} 0 saved again.jpg", known[0], 0, quality=60)
    if not (unlabelled / "broken.jpg").exists():
        (unlabelled / "broken.jpg").write_text("<html>404 Not Found</html>")
    return catalog, unlabelled


def _create_painters() -> dict[str, list[Manner]]:
    """Each has a palette and two kinds of mark, so many have close neighbors."""
    painters = [
        (
            f"Synthetic {color} {'-'.join(name.split()[1] for name in pair)}",
            [(*MANNERS[name][:2], hue) for name in pair],
        )
        for pair in combinations(MANNERS, 2)
        for color, hue in _HUES.items()
    ]
    random.Random(0).shuffle(painters)
    return dict(painters)
