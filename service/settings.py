"""The PERC_* environment variables."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import psutil
from pydantic import AfterValidator, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from perc.images import DEFAULT_MODEL
from perc.llm import DEFAULT_TIMEOUT

Url = Annotated[str, Field(pattern=r"^https?://[^/\s]"), AfterValidator(lambda url: url.rstrip("/"))]
MEGABYTE = 1 << 20
ENGINE_MEMORY_SHARE = 0.75
CGROUP_LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def compute_default_engine_memory_mb() -> int:
    """Return the engine's share of the machine's memory, or of the container's if that is less."""
    limits = [psutil.virtual_memory().total]
    for path in CGROUP_LIMIT_FILES:
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(Path(path).read_text()))
    return int(ENGINE_MEMORY_SHARE * min(limits) / MEGABYTE)


def get_cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "perc")


class EnvironmentSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PERC_", env_ignore_empty=True, hide_input_in_errors=True)


class ModelSettings(EnvironmentSettings):
    """The part that `perc resolve` needs too."""

    model_url: Url | None = None  # of an OpenAI-compatible API; no project option can change it
    model_api_key: SecretStr = SecretStr("")
    model_timeout: float = Field(DEFAULT_TIMEOUT, gt=0, le=3600)
    image_model: str = DEFAULT_MODEL  # a Hugging Face name, a directory or "none"


class MarketplaceSettings(EnvironmentSettings):
    """The part that a marketplace in a process of its own needs too."""

    database_url: SecretStr
    marketplace_database_url: SecretStr | None = None
    marketplace_access_key: str
    marketplace_secret_key: SecretStr
    marketplace_team_access_key: str
    marketplace_team_secret_key: SecretStr
    proxies: int = Field(0, ge=0)  # reverse proxies in front, whose X-Forwarded headers are believed


class Settings(MarketplaceSettings, ModelSettings):
    broker_url: SecretStr
    secret_key: SecretStr
    api_token: SecretStr

    public_url: Url  # the service, as browsers reach it
    internal_url: Url | None = None  # and as simulated workers do, if that differs
    marketplace_url: Url  # the marketplace, as this process reaches it
    marketplace_public_url: Url | None = None  # and as browsers do, if that differs

    mturk_endpoint: Url | None = None
    mturk_production: bool = False

    prolific_url: Url = "https://api.prolific.com"
    prolific_token: SecretStr | None = None
    prolific_project: str | None = None  # where studies are filed; by default the account's first

    rehearsal_pause: float = Field(0, ge=0)  # seconds between simulated rounds, to make one watchable

    # An fsspec URL, which may hold credentials. Every worker must see the same files there.
    artifact_url: SecretStr = Field(
        default_factory=lambda: SecretStr(str(get_cache_directory() / "artifacts"))
    )
    engine_memory_mb: int = Field(default_factory=compute_default_engine_memory_mb, gt=0)

    @property
    def engine_memory_bytes(self) -> int:
        return self.engine_memory_mb * MEGABYTE
