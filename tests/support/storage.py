"""What a harness has stored, read without the service."""

import subprocess
from pathlib import Path

from sqlalchemy import make_url

from tests.support.servers import find_program


def read_stored_bytes(harness):
    """Return every file in the SQLite data directory, or a dump of the Postgres database."""
    url = harness.settings.database_url.get_secret_value()
    if harness.context.database.is_sqlite:
        # In a child process, since closing a database file drops this process's locks on it.
        files = [path for path in Path(make_url(url).database).parent.rglob("*") if path.is_file()]
        command = ["cat", *files]
    else:
        command = [find_program("pg_dump", "postgresql"), url]
    return subprocess.run(command, capture_output=True, check=True).stdout


def assert_not_stored(harness, *texts):
    """Fail if any of `texts` is stored, in any letter case, as text or as the hex digits of a dump."""
    stored = read_stored_bytes(harness).lower()
    forms = {text: [form.encode() for form in (text, text.lower())] for text in texts}
    found = [
        text
        for text in texts
        if any(form.lower() in stored or form.hex().encode() in stored for form in forms[text])
    ]
    assert not found
