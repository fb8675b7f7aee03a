"""`perc resolve --model`: ask a language model, reusing the replies that earlier runs bought."""

import json
from collections.abc import Callable, Mapping
from contextlib import closing
from hashlib import sha256
from urllib.parse import urlsplit

from perc import InvalidInput, Resolver
from perc.disk_cache import DiskCache
from perc.llm import STOP_MESSAGES
from perc.llm.answering import ModelAnswerer
from perc.llm.client import ModelClient
from perc.llm.prompt import Prompt, PromptTemplate
from perc.llm.replies import PermanentModelError, Reply
from perc_cli.configuration import load_settings
from perc_cli.progress import show_progress
from service.settings import ModelSettings, get_cache_directory


def load_model_settings() -> tuple[str, ModelSettings]:
    """Return the endpoint's URL and the other settings."""
    settings = load_settings(ModelSettings)
    if settings.model_url is None:
        raise InvalidInput("--model needs PERC_MODEL_URL, the address of an OpenAI-compatible endpoint")
    return settings.model_url, settings


class ModelSession:
    def __init__(self, name: str, max_output_tokens: int, print_lines: Callable[[list[str]], None]) -> None:
        self._url, self._settings = load_model_settings()
        self._name, self._max_output_tokens, self._print_lines = name, max_output_tokens, print_lines
        self._new_replies: list[Reply] = []

    def answer_questions(
        self,
        resolver: Resolver,
        records: Mapping[str, Mapping[str, str]],
        template: PromptTemplate,
        max_answers: int,
    ) -> None:
        """`records` holds, by id, the cells that may be sent."""
        columns, host = ", ".join(next(iter(records.values()), ())), urlsplit(self._url).hostname
        self._print_lines([f"Sending these columns to {self._name} at {host}: {columns}."])
        with (
            ModelClient(
                self._url,
                self._name,
                api_key=self._settings.model_api_key.get_secret_value(),
                max_output_tokens=self._max_output_tokens,
                timeout=self._settings.model_timeout,
            ) as client,
            closing(DiskCache(get_cache_directory(), "model-answers")) as cache,
            show_progress("Model answers") as report_progress,
        ):
            answerer = ModelAnswerer(
                resolver,
                records,
                lambda prompt: self._get_reply(prompt, client, cache),
                template,
                on_error=lambda error: self._print_lines([f"Retrying: {error}"]),
            )
            try:
                stop_reason = answerer.answer_questions(max_answers, report_progress)
            except PermanentModelError as error:
                raise InvalidInput(f"the model failed, and its answers so far are cached: {error}") from None
        self._print_summary(answerer.answer_count, stop_reason)

    def _get_reply(self, prompt: Prompt, client: ModelClient, cache: DiskCache) -> Reply:
        key = sha256(json.dumps([self._url, self._name, prompt.messages]).encode()).hexdigest()
        if cached := cache.get_value(key):
            return Reply(json.loads(cached), reason="")
        reply = client.send_prompt(prompt)
        self._new_replies.append(reply)
        if reply.is_valid:  # the reason is not stored, since it may quote the records
            cache.store_value(key, json.dumps(reply.same).encode())
        return reply

    def _print_summary(self, answer_count: int, stop_reason: str) -> None:
        usages = [reply.usage for reply in self._new_replies if reply.usage]
        summary = (
            f"{answer_count:,} model answers, {len(self._new_replies):,} of them new: "
            f"{sum(usage.prompt_tokens for usage in usages):,} input and "
            f"{sum(usage.output_tokens for usage in usages):,} output tokens."
        )
        self._print_lines([summary, STOP_MESSAGES[stop_reason]])
