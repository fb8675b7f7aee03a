import re
from pathlib import Path


def test_the_examples_in_the_library_page_run(capsys):
    page = (Path(__file__).parents[2] / "docs" / "library.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    refusal = capsys.readouterr().out.splitlines()[0]
    assert f"# {refusal}\n" in page
