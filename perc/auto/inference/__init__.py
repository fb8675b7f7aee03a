"""Combines pair scores, answers and constraints into a clustering."""
