"""Builds files with libraries other than the ones that the product reads them with."""

import io
import zipfile
from datetime import date
from xml.sax.saxutils import escape

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import xlwt


def build_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def build_xlsx(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def build_shared_string_xlsx(text, rows):
    """A workbook whose cells all refer to one shared string, as Excel stores repeated text."""
    with zipfile.ZipFile(io.BytesIO(build_xlsx(build_workbook(Data=[["a"]])))) as original:
        parts = {name: original.read(name).decode() for name in original.namelist()}
    cells = '<row><c t="s"><v>0</v></c></row>' * rows
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{text}</t></si></sst>"
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/sharedStrings"
    link = f'<Relationship Id="strings" Type="{kind}" Target="sharedStrings.xml"/></Relationships>'
    parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"].replace(
        "</Relationships>", link
    )
    return build_zip(parts)


def build_zip(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def build_parquet(columns, **options):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, **options)
    return file.getvalue()


def build_xls(number_format="General", hidden=(), **sheets):
    book = xlwt.Workbook()
    date_style, style = (xlwt.easyxf(num_format_str=code) for code in ("yyyy-mm-dd", number_format))
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        sheet.visibility = int(name in hidden)
        for row_index, row in enumerate(rows):
            for column_index, value in enumerate(row):
                sheet.write(row_index, column_index, value, date_style if isinstance(value, date) else style)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def build_ods_cell(text, attributes='office:value-type="string"'):
    paragraphs = "".join(f"<text:p>{escape(line)}</text:p>" for line in text.split("\n"))
    return (
        f"<table:table-cell {attributes}>{paragraphs}</table:table-cell>" if text else "<table:table-cell/>"
    )


def build_ods(rows=(), rows_xml=""):
    rows_xml = (
        "".join(f"<table:table-row>{''.join(map(build_ods_cell, row))}</table:table-row>" for row in rows)
        + rows_xml
    )
    namespaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"'
        for prefix in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Data">{rows_xml}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    media_type = "application/vnd.oasis.opendocument.spreadsheet"
    return build_zip({"mimetype": media_type, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def repeat_ods_cell(text, row_count, column_count):
    cell = build_ods_cell(text, f'office:value-type="string" table:number-columns-repeated="{column_count}"')
    return f'<table:table-row table:number-rows-repeated="{row_count}">{cell}</table:table-row>'
