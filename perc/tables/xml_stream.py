"""Streaming XML parsing of the members of a ZIP archive."""

from collections.abc import Callable
from xml.parsers import expat
from zipfile import ZipFile

Attributes = dict[str, str]

_BLOCK_SIZE = 1 << 20


def stream_xml(
    archive: ZipFile,
    path: str,
    on_start: Callable[[str, Attributes], None],
    on_text: Callable[[str], None] | None = None,
) -> None:
    """Parse the member `path`. `on_start` receives each tag, without its prefix, and its attributes."""

    def reject_doctype(*_: object) -> None:
        raise expat.ExpatError("a workbook has no document type")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = reject_doctype
    parser.StartElementHandler = lambda tag, attributes: on_start(tag.rpartition(":")[2], attributes)
    parser.CharacterDataHandler = on_text
    with archive.open(path) as member:
        while block := member.read(_BLOCK_SIZE):
            parser.Parse(block)
    parser.Parse(b"", True)
