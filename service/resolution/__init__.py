"""The cached engine and its stored results: rounds, match probabilities and overrides."""
