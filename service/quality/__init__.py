"""Audits, forecasts and strategy comparisons."""
