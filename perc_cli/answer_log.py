"""The file in which `perc resolve --ask` stores answers, so that a later run resumes."""

import json
from hashlib import sha256
from pathlib import Path

from perc import InvalidInput
from perc.tables import Records, read_answers, read_table, write_csv
from perc_cli.files import convert_os_errors, read_file

WORKER = "terminal"

_HEADER = ["left", "right", "worker", "answer", "checksum"]
_ANSWER_WORDS = {True: "yes", False: "no", None: "unsure"}
_CHECKSUM_LENGTH = 12


class AnswerLog:
    """An append-only answers file. `answers` holds the last answer on each pair, oldest first.

    Each row has a checksum of its two records. Ids may be row numbers, so without it an edited input would
    apply old answers to other records. `stale_count` is the number of rows whose checksum no longer matches.
    """

    def __init__(self, path: Path, records: Records) -> None:
        self.path = path
        self.rows_by_id = dict(zip(records.ids, records.rows, strict=True))
        self.answers: dict[tuple[str, str], bool | None] = {}
        self.stale_count = 0
        self._content = read_file(path) if path.exists() else b""
        if self._content:
            self._load_answers()

    def append_answer(self, left: str, right: str, same: bool | None) -> None:
        """Store an answer on disk before returning."""
        row = [left, right, WORKER, _ANSWER_WORDS[same], self._compute_checksum(left, right)]
        header_line, _, row_line = "".join(write_csv(_HEADER, [row])).partition("\n")
        # An editor may have removed the last line terminator.
        prefix = "" if self._content.endswith(b"\n") else "\r\n" if self._content else header_line + "\n"
        self._content = (prefix + row_line).encode()
        with convert_os_errors("write", self.path), self.path.open("ab") as file:
            file.write(self._content)
        self._set_answer(left, right, same)

    def _load_answers(self) -> None:
        table = read_table(self._content, self.path.name, header_row=1)
        if table.columns != _HEADER:
            raise InvalidInput(f"{self.path} was not written by --ask; name another file with --ask-file")
        answers = read_answers(self._content, self.path.name, header_row=1)
        for (left, right, _, same), row in zip(answers, table.rows, strict=True):
            is_known = left in self.rows_by_id and right in self.rows_by_id
            if is_known and row[-1] == self._compute_checksum(left, right):
                self._set_answer(left, right, same)
            else:
                self.stale_count += 1

    def _set_answer(self, left: str, right: str, same: bool | None) -> None:
        self.answers.pop((right, left), None)
        self.answers.pop((left, right), None)
        self.answers[left, right] = same

    def _compute_checksum(self, left: str, right: str) -> str:
        """Hash the non-blank cells, in any column order. The prefix keeps it text in a spreadsheet."""
        cells = [sorted(filter(None, self.rows_by_id[id])) for id in (left, right)]
        return "h" + sha256(json.dumps(cells).encode()).hexdigest()[:_CHECKSUM_LENGTH]
