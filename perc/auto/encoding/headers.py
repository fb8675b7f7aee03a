"""The role that a column's header suggests. The values have the last word."""

import re

from perc.auto.encoding.roles import Role
from perc.auto.encoding.tokens import fold_spelling

_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|[\W_]+")
# Each pattern must match whole words of the header. The first match wins.
_PATTERNS = {
    Role.IGNORE: r"(date )?(created|updated|modified|imported|inserted|loaded|synced|entered)( at| on| by"
    r"| date| time)?$|^(first |last )?seen|last (login|activity|contact\w*|order|purchase|visit)"
    r"|^(row|line|index|unnamed)( no| num\w*| id| \d+)?$"
    r"|(data|lead) source|source (file|system)|(account|record|lead|contact) owner|assigned to"
    r"|uuid|guid|^rec(ord)? ?id$",
    Role.EMAIL: r"e ?mail|courriel|correo",
    Role.PHONE: r"(tele|cell|mobile)?phone|tel|telefono?|mobile?|cell|fax|handy",
    Role.URL: r"url|web ?site|homepage|domain|link",
    Role.IDENTIFIER: r"ssn|soc(ial)? sec\w*|isbn|issn|doi|isrc|ean|upc|gtin|asin|sku|mpn|barcode"
    r"|vin|iban|vat|ein|tin|npi|nhs|nino|mrn|duns|lei|orcid|cpf|cnpj|dni|siret|passport|serial"
    r"|(tax|national|licen[cs]e|registration|invoice|part|model) (id|no|nr|num\w*)",
    Role.POSTCODE: r"zip(code)?|post(al)? ?code|plz|postleitzahl|code postal|cep|pin ?code",
    Role.LOCALITY: r"city|town|suburb|state|province|county|country|region|district|neighbou?rhood|locality"
    r"|birth ?place|place of birth|ort|stadt|land|ville|pays|ciudad|cidade|citta|plaats",
    Role.BIRTH_DATE: r"dob|birth\w*|born|geburts\w*|naissance|nacimiento|nascimento",
    Role.UNIT: r"(house|street|building|door) (no|nr|num\w*)|hausnummer|^(apt|apartment|flat|suite|unit)"
    r"( no| nr| num\w*)?$",
    Role.ADDRESS: r"addr\w*|street|strasse|adress\w*|rue|direccion|calle|endereco|indirizzo|straat",
    Role.CODE: r"id|key|code|ref|reference|no|nr|num|number",
    Role.MIDDLE_NAME: r"(middle|midl|mid) ?(names?|initial)?|mname|patronymic",
    Role.GIVEN_NAME: r"(first|given|fore|christian) ?names?|^(first|given)$|fname|vorname|prenom"
    r"|voornaam",
    Role.FAMILY_NAME: r"(last|family|sur) ?names?|^last$|lname|nachname|apellidos?|cognome"
    r"|sobrenome|achternaam",
    Role.GENERATION: r"suffix|sufx",
    Role.SEX: r"sex|gender|geschlecht|sexe|sexo",
    Role.YEAR: r"year|yr|jahr|annee|ano",
    Role.DATE: r"date|datum|fecha|time|timestamp",
    Role.AMOUNT: r"amount|amt|total|debit|credit|betrag|montant|importe",
    Role.MEASURE: r"price|cost|age|length|duration|runtime|weight|height|preis",
    Role.COORDINATE: r"lat|latitude|lng|lon|longitude",
    Role.VARIANT: r"size|colou?r|edition|variant|flavou?r|capacity|version|season|episode"
    r"|grosse|farbe|taille",
    Role.DESCRIPTION: r"desc\w*|notes?|comments?|remarks?|summary|abstract|overview|plot",
    Role.CATEGORY: r"type|category|status|genre|language|job|occupation|position|department|industry"
    r"|owner|source",
    Role.ORGANISATION: r"company|organi[sz]ation|org|business|employer|firma?|vendor|supplier|merchant|payee"
    r"|institution|affiliation|agency|(site|account|store|school) name|restaurant|societe|empresa",
    Role.TITLE: r"title|titel|titre|titulo|product|item|song|track|film|movie",
    Role.FULL_NAME: r"(full|contact|customer|person|patient|employee|member|donor) ?name|^contact$",
    # A bare "name" may be a person's, an organisation's or a product's.
    Role.NAME: r"^(name|nom|nombre|nome|naam|label)$",
}
_COMPILED_PATTERNS = {role: re.compile(rf"\b(?:{pattern})\b") for role, pattern in _PATTERNS.items()}


def suggest_role(header: str) -> Role | None:
    """Return the role that `header` suggests, if any."""
    words = fold_spelling(_WORD_BOUNDARY.sub(" ", header))
    return next((role for role, pattern in _COMPILED_PATTERNS.items() if pattern.search(words)), None)
