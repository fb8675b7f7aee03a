"""Selects the pairs to ask about."""
