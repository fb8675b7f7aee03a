"""Reads the ZIP-based workbook formats, .xlsx and .ods.

Calamine allocates the whole rectangle between a sheet's corners and copies repeated text into every cell,
so a file of a few kilobytes can need gigabytes. It also drops number formats, and with them the zero of a
postcode shown as 02134. A streaming prescan of the XML covers both.
"""

import io
import zlib
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from perc.errors import InvalidInput
from perc.tables import limits
from perc.tables.ods_prescan import ODS_CONTENT_PATH, prescan_ods
from perc.tables.sheets import format_rows, select_sheet
from perc.tables.table import NumberedRow
from perc.tables.xlsx_prescan import prescan_xlsx

# What the ZIP, XML and workbook libraries raise for a corrupt file.
_CORRUPTION_ERRORS = (
    BadZipFile,
    CalamineError,
    EOFError,
    ExpatError,
    LookupError,
    RuntimeError,
    ValueError,
    zlib.error,
)


def read_zipped_workbook(data: bytes, requested_sheet: str | None) -> list[NumberedRow]:
    """Return the non-blank rows of the sheet that `select_sheet` chooses."""
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            limits.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
            paths = archive.namelist()
            # Calamine tries xlsx first, so a file with the parts of both formats is scanned as xlsx.
            is_ods = ODS_CONTENT_PATH in paths and not any(path.lower().startswith("xl/") for path in paths)
            sheets = prescan_ods(archive) if is_ods else prescan_xlsx(archive)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            visible = [
                sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
            name = select_sheet(requested_sheet, sheets, visible)
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            return format_rows(sheet.to_python(skip_empty_area=False), sheets[name])
    except InvalidInput:
        raise
    except _CORRUPTION_ERRORS:
        raise InvalidInput(
            "not an .xlsx or .ods workbook, or a damaged one; save it again as .xlsx or CSV"
        ) from None
