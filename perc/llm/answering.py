"""Let a language model answer a `Resolver`'s questions in this process."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from perc.llm import DEFAULT_CONCURRENCY, MODEL_WORKER, compute_batch_size
from perc.llm.batch import NOTHING_TO_SHOW, build_final_reply, run_batch
from perc.llm.prompt import Prompt, PromptTemplate
from perc.llm.replies import ModelBusy, ModelError, Reply
from perc.resolver import Resolver

IdPair = tuple[str, str]


@dataclass
class ModelAnswerer:
    """`resolver` must list `MODEL_WORKER` in `models`. `records` holds, by id, the cells that may be sent."""

    resolver: Resolver
    records: Mapping[str, Mapping[str, str]]
    send_prompt: Callable[[Prompt], Reply]
    template: PromptTemplate
    on_error: Callable[[ModelError], None] = lambda _: None  # called once for a batch with failures
    concurrency: int = DEFAULT_CONCURRENCY
    answer_count: int = 0
    _failed_batch_count: int = 0

    def answer_questions(
        self, max_answers: int, on_progress: Callable[[int, int], None] | None = None
    ) -> str:
        """Return a key of `STOP_MESSAGES`. A lasting failure raises `PermanentModelError`."""
        while (remaining_count := max_answers - self.answer_count) > 0:
            batch_size = min(remaining_count, compute_batch_size(self.answer_count))
            if not (pairs := self.resolver.ask(batch_size, model=MODEL_WORKER)):
                return self.resolver.get_stop_reason(model=MODEL_WORKER) or "exhausted"
            replies = self._collect_replies(pairs)
            for pair in pairs:  # in a fixed order, so that the result does not depend on timing
                self.resolver.tell(*pair, worker=MODEL_WORKER, same=replies[pair].same)
            self.answer_count += len(pairs)
            if on_progress:
                on_progress(self.answer_count, max_answers)
        return "max_answers"

    def _collect_replies(self, pairs: list[IdPair]) -> dict[IdPair, Reply]:
        replies: dict[IdPair, Reply] = {}
        attempt_counts: Counter[IdPair] = Counter()
        while unanswered_pairs := [pair for pair in pairs if pair not in replies]:
            unanswered_pairs.sort(key=attempt_counts.__getitem__)
            result = run_batch(unanswered_pairs, self._ask_pair, self.concurrency)
            replies |= result.replies
            for pair, error in result.errors.items():
                attempt_counts[pair] += not isinstance(error, ModelBusy)
                if reply := build_final_reply(error, attempt_counts[pair], self.answer_count + len(replies)):
                    replies[pair] = reply
            self._failed_batch_count = self._failed_batch_count + 1 if result.has_failed else 0
            delay = result.get_retry_delay(self._failed_batch_count)
            if result.errors:
                self.on_error(next(iter(result.errors.values())))
            time.sleep(delay)
        return replies

    def _ask_pair(self, pair: IdPair) -> Reply:
        prompt = self.template.build_prompt(self.records[pair[0]], self.records[pair[1]])
        return self.send_prompt(prompt) if prompt else NOTHING_TO_SHOW
