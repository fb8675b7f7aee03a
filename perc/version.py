"""The version of the engine's results."""

# Increment this when the same records and answers can give other clusters than in the last release.
ENGINE_VERSION = 2
