"""MTurk's question and answer documents."""

from xml.etree.ElementTree import ParseError
from xml.sax.saxutils import escape

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"


def build_external_question(url: str) -> str:
    return (
        f'<ExternalQuestion xmlns="{SCHEMAS}/2006-07-14/ExternalQuestion.xsd">'
        f"<ExternalURL>{escape(url)}</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>"
    )


def parse_answer_fields(document: str) -> dict[str, str]:
    """Return the form fields in `document`. Malformed XML gives none, so the worker's drafts are used."""
    try:
        answers = fromstring(document).iterfind("{*}Answer")
    except (ParseError, DefusedXmlException):
        return {}
    return {a.findtext("{*}QuestionIdentifier", ""): a.findtext("{*}FreeText", "") for a in answers}
