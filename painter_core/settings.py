"""Settings, read from `PAINTER_*` variables."""

import os
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from painter_core.errors import UsageError, describe


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PAINTER_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("painter", appauthor=False))
    database_url: str | None = Field(default=None, repr=False)
    storage_url: str | None = None
    max_pixels: PositiveInt = 600_000_000
    max_file_bytes: PositiveInt = 2 * 2**30
    float32: bool = False
    retry_seconds: float = Field(default=60, ge=0)

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()


def relative_locations() -> dict[str, str]:
    """The settings that depend on the current folder, each with its absolute form."""
    found = {}
    prefixes = {"PAINTER_HOME": "", "PAINTER_STORAGE_URL": "", "PAINTER_DATABASE_URL": "sqlite:///"}
    for name, prefix in prefixes.items():
        path = os.environ.get(name, "").removeprefix(prefix)
        if path and "://" not in path and not Path(path).expanduser().is_absolute():
            found[name] = f"{prefix}{Path(path).absolute()}"
    return found


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        raise UsageError(
            f"A PAINTER_ setting is wrong: {describe(error)}.",
            "Correct it in the environment or in .env.",
        ) from error
