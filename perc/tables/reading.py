"""Identifies a file's format and dispatches to its reader."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager

import webencodings

from perc.errors import InvalidInput, quote_text
from perc.tables import limits
from perc.tables.archives import decompress_gzip, extract_single_file
from perc.tables.delimited import read_delimited
from perc.tables.errors import ErrorCollector, prefix_errors
from perc.tables.json_text import is_json, read_json
from perc.tables.layout import extract_table
from perc.tables.table import Table
from perc.tables.workbook import read_zipped_workbook

_GZIP_SIGNATURE = b"\x1f\x8b"
_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PARQUET_SIGNATURE = b"PAR1"
_UNSUPPORTED_SIGNATURES = {
    _GZIP_SIGNATURE: "compressed twice; unpack it first",
    b"%PDF-": "a PDF, not a table; use CSV, xlsx, JSON or Parquet",
}
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|head|meta|table)\b", re.IGNORECASE)


def read_table(
    data: bytes,
    name: str,
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    header_row: int | None = None,
) -> Table:
    """Parse the file `data`, or raise `InvalidInput` with the file's `name` and each error's line.

    `encoding` applies to text without a byte-order mark, and `sheet` to workbooks. `header_row` is the
    1-based line or sheet row of the header, 0 if there is none, or None to detect it.
    """
    with open_table(data, name, encoding, sheet, header_row) as (table, _):
        return table


@contextmanager
def open_table(
    data: bytes, name: str, encoding: str, sheet: str | None, header_row: int | None
) -> Iterator[tuple[Table, ErrorCollector]]:
    """Yield the valid rows and the errors so far. On exit, raise those together with the caller's."""
    with prefix_errors(name):
        if header_row is not None and header_row < 0:
            raise InvalidInput(f"the header row must be a line number, or 0 for none, not {header_row}")
        limits.check_limit(len(data), limits.MAX_BYTES, "bytes")
        name = name.lower()
        if data.startswith(_GZIP_SIGNATURE):
            data, name = decompress_gzip(data), name.removesuffix(".gz")
        elif data.startswith(_ZIP_SIGNATURE):
            data, name = extract_single_file(data) or (data, name)
        errors = ErrorCollector()
        yield _parse_file(data, name, encoding, sheet, header_row, errors), errors
        errors.raise_errors()


def is_compressed(data: bytes) -> bool:
    """Return whether the file that starts with `data` is in a format that compresses its text."""
    return data.startswith((_GZIP_SIGNATURE, _ZIP_SIGNATURE, _PARQUET_SIGNATURE))


def _parse_file(
    data: bytes, name: str, encoding: str, sheet: str | None, header_row: int | None, errors: ErrorCollector
) -> Table:
    # xlrd and pyarrow are imported on demand, so that other formats do not pay their load time.
    if data.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE)):
        errors.unit = "row"
        if data.startswith(_ZIP_SIGNATURE):
            return extract_table(read_zipped_workbook(data, sheet), header_row, errors)
        from perc.tables.xls import read_xls

        return extract_table(read_xls(data, sheet), header_row, errors)
    if data.startswith(_PARQUET_SIGNATURE) and (
        data.endswith(_PARQUET_SIGNATURE) or name.endswith(".parquet")
    ):
        from perc.tables.parquet import read_parquet

        return read_parquet(data, errors)
    for signature, message in _UNSUPPORTED_SIGNATURES.items():
        if data.startswith(signature):
            raise InvalidInput(message)
    text = _decode_text(data, encoding)
    if _MARKUP.match(text):
        raise InvalidInput("HTML or XML, not a table; open it in a spreadsheet and save it as .xlsx or CSV")
    return read_json(text, name, errors) if is_json(text, name) else read_delimited(text, header_row, errors)


def _decode_text(data: bytes, encoding: str) -> str:
    """Decode as the WHATWG Encoding Standard specifies: a byte-order mark overrides `encoding`."""
    try:
        "".encode(encoding)  # raises LookupError for codecs such as zlib, which are not text encodings
        text: str = webencodings.decode(
            data, webencodings.Encoding(encoding, codecs.lookup(encoding)), "strict"
        )[0]
    except UnicodeError as error:
        line = getattr(error, "object", data).count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InvalidInput(
            f"line {line} is not {encoding.upper()} text; "
            "save the file as UTF-8, or give its encoding (such as cp1252 or shift_jis)"
        ) from None
    except (LookupError, ValueError):
        raise InvalidInput(f"unknown encoding {quote_text(encoding)}") from None
    return text
