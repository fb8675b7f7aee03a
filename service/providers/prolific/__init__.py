"""The Prolific provider. Each slot is a place in a study."""

from service.providers.prolific.provider import ProlificProvider

__all__ = ["ProlificProvider"]
