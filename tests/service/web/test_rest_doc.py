"""docs/rest.md lists exactly the calls that the service has."""

import re
from pathlib import Path

DOC = Path(__file__).parents[3] / "docs" / "rest.md"


def test_the_reference_lists_every_call(sqlite_harness):
    table_text = DOC.read_text().partition("## Calls")[2].partition("\n## ")[0]
    documented = {
        (method.lower(), "/api/v1" + path.replace("…", "/projects/{project_id}"))
        for method, path in re.findall(r"`(GET|POST|PATCH|DELETE) ([^`?]+)", table_text)
    }
    paths = sqlite_harness.api.call("GET", "/openapi.json")["paths"]
    served = {(method, path.replace(".xlsx", ".csv")) for path in paths for method in paths[path]}
    assert documented == served
