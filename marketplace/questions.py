"""Parsing of question XML and serialisation of answer XML."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element, ParseError
from xml.sax.saxutils import escape

from defusedxml.ElementTree import fromstring

from marketplace.errors import ApiError, InvalidParameter, RequestError, Unsupported

_SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
_EXTERNAL = f"{{{_SCHEMAS}/2006-07-14/ExternalQuestion.xsd}}"
_HTML = f"{{{_SCHEMAS}/2011-11-11/HTMLQuestion.xsd}}"
_MAX_BYTES = 65_535
_ILLEGAL_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class ExternalQuestion:
    url: str


@dataclass(frozen=True)
class HtmlQuestion:
    html: str


def parse_question(xml: str) -> ExternalQuestion | HtmlQuestion:
    if len(xml.encode()) > _MAX_BYTES:
        raise InvalidParameter(f"Question can be at most {_MAX_BYTES} bytes.")
    if re.search("[\U00010000-\U0010ffff]", xml):
        raise ApiError(
            "ParameterValidationError", "Question must write characters above U+FFFF as character references."
        )
    try:
        root: Element = fromstring(xml.strip(), forbid_dtd=True)
    except (ParseError, ValueError) as error:
        raise RequestError("XMLParseError", f"There was an error parsing the XML question: {error}") from None
    if root.tag == f"{_EXTERNAL}ExternalQuestion":
        return ExternalQuestion(_validate_http_url(_extract_content(root, _EXTERNAL, "ExternalURL")))
    if root.tag == f"{_HTML}HTMLQuestion":
        return HtmlQuestion(_extract_content(root, _HTML, "HTMLContent"))
    raise Unsupported(f"the question {root.tag}; send an ExternalQuestion or HTMLQuestion in its namespace")


def _extract_content(root: Element, namespace: str, name: str) -> str:
    content = root.findtext(namespace + name, "").strip()
    if not content or not root.findtext(f"{namespace}FrameHeight", "").strip().isdecimal():
        raise RequestError("XMLParseError", f"The question needs {name} and a whole number as FrameHeight.")
    return content


def _validate_http_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return url
    except ValueError:
        pass
    raise InvalidParameter("ExternalURL must be an http or https address.")


def build_answers_xml(fields: Iterable[tuple[str, list[str]]]) -> str:
    """Serialise form `fields` as QuestionFormAnswers. A repeated field's values are joined with `|`."""
    answers = "".join(
        f"<Answer><QuestionIdentifier>{_escape_text(name)}</QuestionIdentifier>"
        f"<FreeText>{_escape_text('|'.join(values))}</FreeText></Answer>"
        for name, values in fields
    )
    return (
        '<?xml version="1.0" encoding="ASCII"?>'
        f'<QuestionFormAnswers xmlns="{_SCHEMAS}/2005-10-01/QuestionFormAnswers.xsd">'
        f"{answers}</QuestionFormAnswers>"
    )


def _escape_text(value: str) -> str:
    escaped = escape(_ILLEGAL_IN_XML.sub("\ufffd", value), {"\r": "&#13;"})
    return escaped.encode("ascii", "xmlcharrefreplace").decode()
