"""Settings from the environment, with a data directory filling in what is not set."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from dotenv import dotenv_values
from pydantic import ValidationError

from perc.errors import InvalidInput
from service.settings import EnvironmentSettings

MEMORY_BROKER = "memory://localhost"
SERVICE_FILE, MARKETPLACE_FILE, SECRETS_FILE = "perc.db", "marketplace.db", "secrets.env"
SECRETS = (
    "api_token",
    "secret_key",
    "marketplace_access_key",
    "marketplace_secret_key",
    "marketplace_team_access_key",
    "marketplace_team_secret_key",
)

AnySettings = TypeVar("AnySettings", bound=EnvironmentSettings)


def load_settings(
    kind: type[AnySettings], defaults: Mapping[str, str] = {}, fixed: Mapping[str, Any] = {}
) -> AnySettings:
    """The environment overrides `defaults`, and `fixed` overrides the environment."""
    unset = {name: value for name, value in defaults.items() if not os.environ.get(_get_variable_name(name))}
    try:
        return kind(
            **{name: value for name, value in {**unset, **fixed}.items() if name in kind.model_fields}
        )
    except ValidationError as error:
        causes = (
            f"{_get_variable_name(str(e['loc'][0]))}: {e['msg'].replace('Field required', 'not set')}"
            for e in error.errors()
        )
        raise InvalidInput("; ".join(causes)) from None


def build_embedded_defaults(directory: Path | None, port: int) -> dict[str, str]:
    """Everything in one process, with its state in `directory`. Without a directory there are no defaults."""
    if directory is None:
        return {}
    local = f"http://127.0.0.1:{port}"
    public = os.environ.get("PERC_PUBLIC_URL", "").rstrip("/") or local
    defaults = _load_or_create_secrets(directory) | {
        "database_url": f"sqlite:///{directory.resolve() / SERVICE_FILE}",
        "artifact_url": str(directory.resolve() / "artifacts"),
        "broker_url": MEMORY_BROKER,
        "public_url": public,
        "internal_url": local,
    }
    if not os.environ.get("PERC_MARKETPLACE_URL"):
        defaults |= {
            "marketplace_url": f"{local}/marketplace",
            "marketplace_public_url": f"{public}/marketplace",
        }
    if not os.environ.get("PERC_DATABASE_URL", "").startswith("postgres"):
        defaults["marketplace_database_url"] = f"sqlite:///{directory.resolve() / MARKETPLACE_FILE}"
    return defaults


def generate_secrets(*extra_variables: str) -> str:
    """Fresh secrets, as lines for a shell or for Compose."""
    return "".join(
        f"{name}={secrets.token_hex(24)}\n" for name in (*map(_get_variable_name, SECRETS), *extra_variables)
    )


def _load_or_create_secrets(directory: Path) -> dict[str, str]:
    path = directory / SECRETS_FILE
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        if not path.stat().st_size:
            path.write_text(generate_secrets())
    except OSError as error:
        raise InvalidInput(f"cannot use {directory} as the data directory: {error.strerror}") from None
    stored = dotenv_values(path)
    return {name: value for name in SECRETS if (value := stored.get(_get_variable_name(name)))}


def _get_variable_name(name: str) -> str:
    return f"PERC_{name.upper()}"
