"""`perc resolve --ask`: one person answers questions at a terminal."""

import sys
from collections.abc import Sequence
from contextlib import suppress

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from perc import Contradiction, Resolver, RuleConflict
from perc.tables.errors import make_printable
from perc_cli.answer_log import WORKER, AnswerLog

_PROMPT = "The same? [y]es, [n]o, [u]nsure, [b]ack, [q]uit: "
_COMMANDS = ("yes", "no", "unsure", "back", "quit")
_VERDICTS = {"yes": True, "no": False, "unsure": None}
_MAX_CELL_LENGTH = 300


def run_questions(resolver: Resolver, log: AnswerLog, columns: Sequence[str], question_count: int) -> None:
    """Give `resolver` the answers in `log`, then ask up to `question_count` questions and log the answers."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    if log.stale_count:
        console.print(f"Ignored {log.stale_count:,} of the answers in {log.path}: their records changed.")
    resolver.trust(WORKER)
    for (left, right), same in log.answers.items():
        _add_answer(resolver, left, right, same)

    pairs: list[tuple[str, str]] = []
    index = answered_count = 0
    while index < question_count:
        if index == len(pairs):
            pairs += resolver.ask(1)
            if index == len(pairs):
                console.print("No question is left that would change the result.")
                break
        left, right = pairs[index]
        console.print(f"\nQuestion {index + 1} of at most {question_count}")
        console.print(_build_comparison(columns, log, left, right))
        command = _read_command(console)
        if command == "quit":
            break
        if command == "back":
            index = max(0, index - 1)
            continue
        same = _VERDICTS[command]
        log.append_answer(left, right, same)
        if index < answered_count:
            resolver.revise_answer(left, right, worker=WORKER, same=same)
        else:
            _add_answer(resolver, left, right, same)
            answered_count += 1
        index += 1
    if log.answers:
        console.print(
            f"Answers in {log.path}: {len(log.answers):,}. Run with --ask again to continue.", soft_wrap=True
        )
    _enforce_answers(resolver, log, console)


def _add_answer(resolver: Resolver, left: str, right: str, same: bool | None) -> None:
    resolver.tell(left, right, worker=WORKER, same=same)
    resolver.retire(left, right)  # there is no second person to ask


def _enforce_answers(resolver: Resolver, log: AnswerLog, console: Console) -> None:
    """Make the answers constraints if the result contradicts any, since the person asked owns the data.

    A later answer takes precedence over an earlier one that contradicts it.
    """
    entities = resolver.clusters()
    verdicts = {pair: same for pair, same in log.answers.items() if same is not None}
    if all((entities[left] == entities[right]) == same for (left, right), same in verdicts.items()):
        return
    for (left, right), same in reversed(verdicts.items()):
        try:
            resolver.bind(left, right, same=same)
        except (Contradiction, RuleConflict) as error:
            console.print(make_printable(f"The answer on {left} and {right} is not enforced: {error}"))


def _build_comparison(columns: Sequence[str], log: AnswerLog, left: str, right: str) -> Table:
    """Return the two records side by side, with differing cells highlighted."""
    headings = (Column(_format_cell(id), overflow="fold") for id in (left, right))
    table = Table(Column("id", style="dim", overflow="fold"), *headings, box=box.SIMPLE_HEAD)
    for column, *cells in zip(columns, log.rows_by_id[left], log.rows_by_id[right], strict=True):
        if any(cells):
            style = "yellow" if all(cells) and cells[0].casefold() != cells[1].casefold() else ""
            table.add_row(_format_cell(column), *(_format_cell(cell, style) for cell in cells))
    return table


def _format_cell(cell: str, style: str = "") -> Text:
    text = make_printable(" ".join(cell.split()))
    return Text(text if len(text) <= _MAX_CELL_LENGTH else text[:_MAX_CELL_LENGTH] + "…", style)


def _read_command(console: Console) -> str:
    """Prompt until the reply is one of `_COMMANDS` or its initial. End of input and Ctrl-C mean quit."""
    with suppress(KeyboardInterrupt):
        console.print(_PROMPT, end="")
        for line in sys.stdin:
            for command in _COMMANDS:
                if line.strip().lower() in (command, command[0]):
                    return command
            console.print(_PROMPT, end="")
    console.print()
    return "quit"
