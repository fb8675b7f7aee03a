"""Simulated and recorded workers, for experiments."""
