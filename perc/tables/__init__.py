"""Table file readers and writers, shared by the command, the REST API and the dashboard. They do no I/O."""

from perc.tables import limits
from perc.tables.answers import ImportedAnswer, read_answers
from perc.tables.limits import TooLarge
from perc.tables.linking import align_column_names, qualify_id, rename_columns, stack_tables
from perc.tables.reading import read_table
from perc.tables.records import Records, read_records, read_truth
from perc.tables.table import SkippedRow, SkipReason, Table, deduplicate_names
from perc.tables.writing import MEDIA_TYPES, build_clusters_header, write_csv, write_table

__all__ = [
    "MEDIA_TYPES",
    "ImportedAnswer",
    "Records",
    "SkipReason",
    "SkippedRow",
    "Table",
    "TooLarge",
    "align_column_names",
    "build_clusters_header",
    "deduplicate_names",
    "limits",
    "qualify_id",
    "read_answers",
    "read_records",
    "read_table",
    "read_truth",
    "rename_columns",
    "stack_tables",
    "write_csv",
    "write_table",
]
