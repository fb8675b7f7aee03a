"""A project's records, tables, ground truth and media."""
