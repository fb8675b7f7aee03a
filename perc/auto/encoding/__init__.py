"""Infers column types, and encodes any record of a table as typed, normalised fields."""

from perc.auto.encoding.type_inference import infer_column_types

__all__ = ["infer_column_types"]
