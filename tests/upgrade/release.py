"""Access to what commit ce6af69 stored. `ce6af69/generate.py` wrote the files."""

import json
import re
import shutil
import subprocess
import zipfile
from contextlib import contextmanager
from pathlib import Path

FIXTURE_DIRECTORY = Path(__file__).with_name("ce6af69")
PUBLIC_URL = "https://perc.invalid"  # in the stored HITs; never contacted


def read_json(name):
    return json.loads((FIXTURE_DIRECTORY / name).read_text())


def read_examples(page, language):
    text = (FIXTURE_DIRECTORY / "docs" / f"{page}.txt").read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


RECORDS, TRUTH = read_json("example.json").values()


@contextmanager
def restore_database(request, data_directory):
    """Restore the `request.param` database ("sqlite" or "postgres") and the secrets. Yield its URL."""
    shutil.copy(FIXTURE_DIRECTORY / "secrets.env", data_directory)
    if request.param == "sqlite":
        with zipfile.ZipFile(FIXTURE_DIRECTORY / "sqlite.zip") as archive:
            archive.extractall(data_directory)
        yield f"sqlite:///{data_directory}/perc.db"
        return
    server = request.getfixturevalue("postgres")
    with server.database() as url:
        options = ["--no-owner", "--exit-on-error", "--dbname", url, FIXTURE_DIRECTORY / "postgres.dump"]
        subprocess.run([server.programs / "pg_restore", *options], check=True)
        yield url
