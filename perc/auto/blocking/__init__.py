"""Generates the candidate pairs that are worth scoring."""
