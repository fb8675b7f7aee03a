"""Builds the weights that the matcher ships with, from generated tables only."""
