"""Computes pair features and the prior log-odds of a match."""
