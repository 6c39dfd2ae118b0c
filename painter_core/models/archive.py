"""An exported model: a zip of `model.json` and the parts that it names."""

import json
import zipfile
import zlib
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from painter_core.errors import PainterError, UsageError
from painter_core.identity import StoredObject, sha256
from painter_core.models.card import FORMAT, ModelCard
from painter_core.models.description import card_text
from painter_core.storage.files import atomic_file

_CARD = "model.json"


def write_archive(path: Path, card: ModelCard, read: Callable[[StoredObject], bytes]) -> None:
    if path.exists():
        raise UsageError(f"{path} already exists.", "Give the name of a new file.")
    try:
        with atomic_file(path) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_CARD, card.model_dump_json(indent=2))
            archive.writestr("MODEL_CARD.txt", card_text(card))
            for part, name in card.parts.items():
                archive.writestr(name, read(part))
    except OSError as error:
        raise PainterError(
            f"Cannot write {path}: {error.strerror}.", "Choose another place."
        ) from error


def read_archive(path: str | PathLike[str]) -> tuple[ModelCard, dict[StoredObject, bytes]]:
    damaged = PainterError(
        f"{path} is not an exported model, or is damaged.", "Run `painter models export` again."
    )
    try:
        with zipfile.ZipFile(path) as archive:
            # Nothing is written compressed, so nothing can unpack to more than the file's size.
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise damaged
            fields = json.loads(archive.read(_CARD))
            if fields["format"] > FORMAT:
                raise PainterError(f"{path} was made by a newer painter.", "Upgrade painter.")
            card = ModelCard.model_validate(fields)
            parts = {part: archive.read(name) for part, name in card.parts.items()}
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
        raise damaged from error
    for part, data in parts.items():
        # A part's key is where an import writes it, so it must be the one that its hash gives.
        keys = {f"networks/{part.sha256}", f"models/{part.sha256}"}
        if sha256(data) != part.sha256 or part.key not in keys:
            raise damaged
    return card, parts
